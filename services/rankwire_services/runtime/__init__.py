"""What every service stands on: settings, the log, servers, health and metrics."""
