#include "read_tags.h"

#include <string.h>

#include "umi_tags.h"

bool fit_read_tags(Buffer *text, Read *read, BaseRange range, Error *error) {
    if (!has_base_tags(text->data + read->tags, read->tags_length))
        return true;
    if (!buffer_reserve(text, read->tags_length, error))
        return false;
    char *tags = text->data + read->tags, *fitted = text->data + text->size;
    read->tags_length = (uint16_t)fit_base_tags(tags, read->tags_length, range, fitted);
    memcpy(tags, fitted, read->tags_length);
    return true;
}

bool take_umi(const UmiSource *source, Buffer *text, Read *reads, int count, const Read *umi_read, Error *error) {
    const Read whole[2] = {reads[0], reads[count - 1]};
    bool done = tag_with_umi(source, text, reads, count, umi_read, error);
    for (int i = 0; done && i < count; i++) {
        BaseRange left = {whole[i].length, reads[i].bases - whole[i].bases, reads[i].length, false};
        done = left.count == left.length || whole[i].tags_length == 0 || fit_read_tags(text, &reads[i], left, error);
    }
    return done;
}
