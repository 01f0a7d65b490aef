#include "model/frame.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"

enum {
    FORMAT_VERSION = 1,
    MAGIC_SIZE = 8,
    HEADER_SIZE = MAGIC_SIZE + 16,
    CHECKSUM_SIZE = 8,
    TAG_SIZE = 4,
    SECTION_HEADER_SIZE = TAG_SIZE + 1 + 8
};

static void write_section(const hb_section *section, const void *content, hb_writer *writer)
{
    hb_writer body = {writer->bytes, writer->size + SECTION_HEADER_SIZE};
    section->write(content, &body);
    const int64_t size = body.size - writer->size - SECTION_HEADER_SIZE;
    if (size == 0)
        return;
    hb_put_bytes(writer, section->tag, TAG_SIZE);
    hb_put_count(writer, section->is_required);
    hb_put_64(writer, (uint64_t)size);
    writer->size += size;
}

int64_t hb_frame_encode(const hb_format *format, const void *content, char *bytes)
{
    hb_writer writer = {bytes, HEADER_SIZE};
    for (const hb_section *section = format->sections; section->tag != NULL; section++)
        write_section(section, content, &writer);
    hb_writer header = {bytes, 0};
    hb_put_bytes(&header, format->magic, MAGIC_SIZE);
    hb_put_64(&header, FORMAT_VERSION);
    hb_put_64(&header, (uint64_t)writer.size + CHECKSUM_SIZE);
    hb_put_64(&writer, bytes != NULL ? hb_hash(bytes, writer.size) : 0);
    return writer.size;
}

static hornbeam_status check_frame(const hb_format *format, const char *bytes, int64_t size,
                                   hornbeam_error *error)
{
    const char *noun = format->noun;
    if (size == 0)
        return HB_FAIL(error, format->refusal, "the %s is empty", noun);
    if (memcmp(bytes, format->magic, (size_t)(size < MAGIC_SIZE ? size : MAGIC_SIZE)) != 0)
        return HB_FAIL(error, format->refusal, "not a hornbeam %s; %s", noun, format->advice);
    if (size < HEADER_SIZE + CHECKSUM_SIZE)
        return HB_FAIL(error, format->refusal, "the %s is truncated: it has only %" PRId64 " bytes",
                       noun, size);
    const uint64_t version = hb_load_64(bytes + MAGIC_SIZE);
    if (version != FORMAT_VERSION)
        return HB_FAIL(error, format->refusal,
                       "the %s has format version %" PRIu64
                       ", but this version of hornbeam reads up to %d",
                       noun, version, FORMAT_VERSION);
    const uint64_t stated = hb_load_64(bytes + MAGIC_SIZE + 8);
    if (stated != (uint64_t)size)
        return HB_FAIL(error, format->refusal,
                       "the %s is %s: it has %" PRId64 " bytes, not %" PRIu64, noun,
                       stated > (uint64_t)size ? "truncated" : "too long", size, stated);
    if (hb_hash(bytes, size - CHECKSUM_SIZE) != hb_load_64(bytes + size - CHECKSUM_SIZE))
        return HB_FAIL(error, format->refusal, "the %s is damaged: its checksum does not match",
                       noun);
    return HORNBEAM_OK;
}

static hornbeam_status find_sections(const hb_format *format, hb_cursor file, hb_cursor *bodies,
                                     hornbeam_error *error)
{
    while (file.left > 0) {
        const hb_text tag = hb_take_bytes(&file, TAG_SIZE);
        const bool is_required = hb_take_count(&file, 1) != 0;
        const uint64_t size = hb_take_64(&file);
        if (file.broken || size > (uint64_t)file.left)
            return HB_FAIL(error, format->refusal,
                           "the %s is malformed: a section's header is invalid", format->noun);
        const hb_text body = hb_take_bytes(&file, (int64_t)size);
        const hb_section *section = format->sections;
        while (section->tag != NULL && memcmp(tag.bytes, section->tag, TAG_SIZE) != 0)
            section++;
        if (section->tag == NULL && is_required)
            return HB_FAIL(error, format->refusal,
                           "the %s needs a later version of hornbeam, for its section %.4s",
                           format->noun, tag.bytes);
        if (section->tag == NULL)
            continue;
        if (bodies[section - format->sections].next != NULL)
            return HB_FAIL(error, format->refusal, "the %s is malformed: section %.4s is repeated",
                           format->noun, tag.bytes);
        bodies[section - format->sections] = (hb_cursor){.next = body.bytes, .left = body.size};
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_frame_decode(const hb_format *format, const char *bytes, int64_t size,
                                void *content, hornbeam_error *error)
{
    HB_TRY(check_frame(format, bytes, size, error));
    hb_cursor bodies[HB_MAX_SECTIONS] = {0};
    const hb_cursor file = {bytes + HEADER_SIZE, size - HEADER_SIZE - CHECKSUM_SIZE, false};
    HB_TRY(find_sections(format, file, bodies, error));
    for (const hb_section *section = format->sections; section->tag != NULL; section++) {
        hb_cursor *body = &bodies[section - format->sections];
        if (body->next == NULL && section->is_required)
            return HB_FAIL(error, format->refusal, "the %s is malformed: section %s is missing",
                           format->noun, section->tag);
        if (body->next != NULL)
            HB_TRY(section->read(body, content, error));
        if (body->broken || body->left > 0)
            return HB_FAIL(error, format->refusal,
                           "the %s is malformed: section %s has a size or a count that is out of "
                           "range",
                           format->noun, section->tag);
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_frame_save(const hb_format *format, const void *content, const char *path,
                              hornbeam_error *error)
{
    char *bytes = hb_allocate(hb_frame_encode(format, content, NULL), 1);
    if (bytes == NULL)
        return HB_OUT_OF_MEMORY(error, format->noun);
    const int64_t size = hb_frame_encode(format, content, bytes);
    const hornbeam_status status = hb_file_replace(path, bytes, size, error);
    hb_free(bytes);
    return status;
}

hornbeam_status hb_frame_load(const hb_format *format, const char *path, void *content,
                              hornbeam_error *error)
{
    char *bytes = NULL;
    int64_t size = 0;
    HB_TRY(hb_file_read(path, format->magic, &bytes, &size, error));
    const hornbeam_status status = hb_frame_decode(format, bytes, size, content, error);
    hb_free(bytes);
    return status;
}

hornbeam_status hb_digest(void (*write)(const void *content, hb_writer *writer),
                          const void *content, uint64_t *digest, hornbeam_error *error)
{
    hb_writer writer = {0};
    write(content, &writer);
    writer = (hb_writer){hb_allocate(writer.size, 1), 0};
    if (writer.bytes == NULL)
        return HB_OUT_OF_MEMORY(error, "a digest");
    write(content, &writer);
    *digest = hb_hash(writer.bytes, writer.size);
    hb_free(writer.bytes);
    return HORNBEAM_OK;
}
