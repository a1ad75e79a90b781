/* The messages between the engine and its worker. */
#ifndef ONNXED_RUNTIME_WIRE_H
#define ONNXED_RUNTIME_WIRE_H

/* The program's only argument when it is to be a worker. */
#define WORKER_ARGUMENT "--runtime-worker"

#endif
