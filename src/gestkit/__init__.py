"""Turn a radar or a camera into a gesture controller."""
