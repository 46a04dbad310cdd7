"""From a pattern to a decision: composites, leads, outlooks and monitoring."""
