"""Running batches of trials in other processes, or on other machines."""
