"""Files, the cache, devices, progress and times: what every other package stands on."""
