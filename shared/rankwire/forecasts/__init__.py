"""What happens next, calibrated on a league's own past."""
