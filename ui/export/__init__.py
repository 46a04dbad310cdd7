"""From what is on screen to a map sheet: the preview window, its options, and saving."""
