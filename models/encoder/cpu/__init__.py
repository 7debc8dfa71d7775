"""BERT on the CPU, as an OpenVINO graph with int8 matrix products."""

import os

# OpenVINO reports its own import unless this is set first.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
