"""Decisions to infrared and MQTT, and what is known of each device's state."""
