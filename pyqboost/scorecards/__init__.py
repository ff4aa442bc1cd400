"""A fitted model as plain data: predict, explain, save, report and export."""

from pyqboost.scorecards.scorecard import Condition, Rule, Scorecard

__all__ = ["Condition", "Rule", "Scorecard"]
