/* Compares the frame with the screen cell by cell, and prices each change as ncurses would send it
 * to an xterm. */
#include "tui/traffic.h"

#include <curses.h>
#include <wchar.h>

/* The sizes of escape sequences. */
enum {
    MOVE = 8,
    CLEAR = 3,
    ERASE = 5,
    EFFECTS = 9,
    BASIC_COLOR = 5,
    PALETTE_COLOR = 11,
    DEFAULT_COLORS = 8
};
enum { BASIC_COLORS = 16, LONGEST_GAP_REWRITTEN = 6 };

typedef struct {
    attr_t effects;
    short foreground, background; /* Negative for the terminal's own. */
} Look;

typedef struct {
    wchar_t text[CCHARW_MAX + 1];
    attr_t effects;
    short pair;
} Cell;

/* What has been sent, and the look that it leaves the terminal with. */
typedef struct {
    int bytes;
    Look look;
} Tally;

static Cell cell_at(WINDOW *window, int y, int x)
{
    Cell cell = {0};
    cchar_t packed;
    if (mvwin_wch(window, y, x, &packed) != ERR)
        getcchar(&packed, cell.text, &cell.effects, &cell.pair, NULL);
    cell.effects &= ~A_COLOR;
    return cell;
}

static bool cells_equal(Cell a, Cell b)
{
    return a.effects == b.effects && a.pair == b.pair && wcscmp(a.text, b.text) == 0;
}

static int color_size(short color)
{
    return color < BASIC_COLORS ? BASIC_COLOR : PALETTE_COLOR;
}

static void change_look(Tally *tally, Cell cell)
{
    Look wanted = {cell.effects, -1, -1}, *look = &tally->look;
    if (cell.pair > 0)
        pair_content(cell.pair, &wanted.foreground, &wanted.background);
    bool loses_background = wanted.background < 0 && look->background >= 0;
    if (wanted.effects != look->effects || loses_background) {
        tally->bytes += wanted.effects != look->effects ? EFFECTS : DEFAULT_COLORS;
        look->foreground = look->background = -1;
    }
    if (wanted.foreground != look->foreground)
        tally->bytes += color_size(wanted.foreground);
    if (wanted.background != look->background)
        tally->bytes += color_size(wanted.background);
    *look = wanted;
}

/* Returns the column after the cell. */
static int send_cell(Tally *tally, int y, int x)
{
    Cell cell = cell_at(stdscr, y, x);
    change_look(tally, cell);
    for (const wchar_t *code = cell.text; *code; code++)
        tally->bytes += *code < 0x80 ? 1 : *code < 0x800 ? 2 : *code < 0x10000 ? 3 : 4;
    return x + (wcwidth(cell.text[0]) > 1 ? 2 : 1);
}

/* The length of the run of like blanks that starts at a cell. */
static int count_blanks(int y, int x)
{
    Cell first = cell_at(stdscr, y, x);
    int end = x;
    while (first.text[0] == ' ' && end < COLS && cells_equal(cell_at(stdscr, y, end), first))
        end++;
    return end - x;
}

static void send_line(Tally *tally, int y)
{
    Cell last = cell_at(stdscr, y, COLS - 1);
    int blank_from = COLS, sent_to = -COLS;
    while (last.text[0] == ' ' && blank_from > 0 &&
           cells_equal(cell_at(stdscr, y, blank_from - 1), last))
        blank_from--;
    for (int x = 0; x < COLS; x++) {
        if (x < sent_to || cells_equal(cell_at(stdscr, y, x), cell_at(curscr, y, x)))
            continue;
        if (x - sent_to > LONGEST_GAP_REWRITTEN) {
            tally->bytes += MOVE;
            sent_to = x;
        }
        int blanks = count_blanks(y, x);
        if (blanks > ERASE + MOVE && x < blank_from) {
            change_look(tally, cell_at(stdscr, y, x));
            tally->bytes += ERASE + MOVE;
            sent_to = x + blanks;
        }
        while (sent_to <= x)
            sent_to = send_cell(tally, y, sent_to);
        if (x >= blank_from) {
            tally->bytes += CLEAR;
            return;
        }
    }
}

int traffic_estimate(void)
{
    Tally tally = {EFFECTS + DEFAULT_COLORS, {A_NORMAL, -1, -1}}; /* A frame ends with a reset. */
    int caret_y = getcury(curscr), caret_x = getcurx(curscr);
    for (int y = 0; y < LINES; y++)
        send_line(&tally, y);
    wmove(curscr, caret_y, caret_x);
    return tally.bytes;
}
