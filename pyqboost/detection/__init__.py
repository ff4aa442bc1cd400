"""Finds objects in images with a cascade of QBoost stages."""
