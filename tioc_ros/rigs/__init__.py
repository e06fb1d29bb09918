"""PTZ heads: VISCA, ONVIF and simulated."""
