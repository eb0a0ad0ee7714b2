"""From any events to interactions, and from scores to audited lists: what comes before and after every model."""
