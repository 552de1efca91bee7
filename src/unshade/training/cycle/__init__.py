"""Paired and unpaired cycle training for scenes, after Vasluianu et al. (2021)."""
