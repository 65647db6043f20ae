"""Where events go besides the JSON lines: an MQTT broker, a webhook."""
