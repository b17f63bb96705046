"""Radar boards' and instruments' files, a module for each format."""
