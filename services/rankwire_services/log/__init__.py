"""The log that the services talk through: Kafka, or Redis streams when embedded."""
