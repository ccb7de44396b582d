"""Results as live outputs: OSC, LSL, ZeroMQ, WebSocket, VMC and standard output."""
