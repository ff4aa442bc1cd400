"""A fitted scorecard for people and for other programs: text, frames, a report and exports."""
