/* What hornbeam's files have in common: a header, tagged sections and a checksum. docs/format.md
 * specifies it. */
#ifndef HB_MODEL_FRAME_H
#define HB_MODEL_FRAME_H

#include "base/status.h"
#include "base/stream.h"

/* A section with nothing to say is left out. A reader reports malformed bytes by breaking its
 * cursor. */
typedef struct hb_section {
    const char *tag;
    bool is_required;
    void (*write)(const void *content, hb_writer *writer);
    hornbeam_status (*read)(hb_cursor *cursor, void *content, hornbeam_error *error);
} hb_section;

enum { HB_MAX_SECTIONS = 16 };

typedef struct hb_format {
    const char *magic;       /* 8 characters */
    const char *noun;        /* for messages */
    const char *advice;      /* for one who has given another kind of file */
    hornbeam_status refusal; /* the status for a file that cannot be read */
    /* Written and read in this order. The first without a tag ends them. */
    hb_section sections[HB_MAX_SECTIONS + 1];
} hb_format;

/* Returns the file's size, and writes it unless `bytes` is NULL. */
int64_t hb_frame_encode(const hb_format *format, const void *content, char *bytes);
/* The caller releases what was read, even after a failure. */
hornbeam_status hb_frame_decode(const hb_format *format, const char *bytes, int64_t size,
                                void *content, hornbeam_error *error);

/* The same, with a file that is replaced atomically. */
hornbeam_status hb_frame_save(const hb_format *format, const void *content, const char *path,
                              hornbeam_error *error);
hornbeam_status hb_frame_load(const hb_format *format, const char *path, void *content,
                              hornbeam_error *error);

/* Writes a hash of the bytes that `write` gives. */
hornbeam_status hb_digest(void (*write)(const void *content, hb_writer *writer),
                          const void *content, uint64_t *digest, hornbeam_error *error);

#endif
