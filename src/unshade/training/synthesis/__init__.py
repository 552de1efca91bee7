"""Spoiled pictures with their truth, made in batches on the training device."""
