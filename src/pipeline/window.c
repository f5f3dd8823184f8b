#include "window.h"

#include <stdlib.h>

Window *window_read(Reader *reader, Error *error) {
    Window *window = allocate_zeroed(1, sizeof *window, error);
    if (!window)
        return NULL;
    window->holders = 1;
    window->first_read = reader_position(reader);
    reader_set_stop(reader, (ReaderStop){0});
    uint32_t count = 0;
    const ReadBatch *reads = NULL;
    if (!(window->chunk = read_chunk_new(error)) ||
        !reader_cut(reader, window->chunk, (Shard){0}, WINDOW_READS, &count, error) ||
        !(reads = reader_parse(reader, window->chunk, error))) {
        window_release(window);
        return NULL;
    }
    window->reads = *reads;
    window->progress = reader_progress(reader);
    return window;
}

Window *window_hold(Window *window) {
    window->holders++;
    return window;
}

void window_release(Window *window) {
    if (!window || --window->holders > 0)
        return;
    read_chunk_empty(window->chunk);
    read_chunk_free(window->chunk);
    buffer_free(&window->pairs.reads);
    free(window);
}
