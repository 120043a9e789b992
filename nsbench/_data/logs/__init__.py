"""From a log's columns to its pulls, whether a row is a pull, a total or an event."""
