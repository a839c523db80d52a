"""The presets. Installed as mmdep.configs."""
