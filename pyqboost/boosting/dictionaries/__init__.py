"""Dictionaries of weak learners. A new kind extends `base.Dictionary`."""
