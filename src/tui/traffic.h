/* Foresees how much a frame will send, since ncurses cannot take back what it has written. */
#ifndef ONNXED_TUI_TRAFFIC_H
#define ONNXED_TUI_TRAFFIC_H

/* The bytes that turn the terminal's screen into the frame drawn so far. It errs on the high side.
 */
int traffic_estimate(void);

#endif
