"""A simulated head that speaks real VISCA and ONVIF on loopback."""
