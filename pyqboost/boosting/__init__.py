"""Training: losses, candidates, selection and validation, and the estimators on top of them."""
