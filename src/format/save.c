/* Chooses which files a save writes and what goes into each. */
#include "format/save.h"

#include "base/file.h"
#include "format/limits.h"
#include "format/load.h"
#include "format/loader.h"
#include "format/payload_layout.h"
#include "format/publish.h"
#include "format/text.h"
#include "format/weights.h"

#include <string.h>

/* What is remembered of a path that was saved to, as a model or as a data file. */
typedef struct SavedFile SavedFile;
struct SavedFile {
    const char *path;
    SaveOptions options;
    SavedFile *data;  /* The data file written with this model. */
    SavedFile *model; /* The model last written with this data file. */
};

typedef struct {
    Job *job;
    Arena arena;
    const Model *model;
    Storage *storage; /* Never NULL. */
    const char *path;
    const char *folder;
    SaveOptions options;
    SaveReport report;
    bool in_place; /* The path is the opened model's. */
    SavedFile *saved;
    SavedFile *saved_data;

    Image image;
    Survey survey;
    bool unedited;
    bool copies_pair;
    bool moves_all; /* Large inline tensors go to the data file too. */
    DataFile data;
    const Tensor *stranded; /* One whose data cannot be read, so that it keeps its location. */
    bool would_mislead;     /* That location is the new data file's. */
} Saver;

static Image whole_file(Arena *arena, Source *source)
{
    Image image = {.bytes.arena = arena};
    image_add_extent(&image, (Extent){.source = source, .size = source->size});
    return image;
}

/* A file may be encoded in ways that the encoder does not imitate: packed lists, padded numbers,
 * fields in another order. If the model still means what the file does, the file is copied. */
static Status prefer_original(Saver *saver)
{
    Source *source = &saver->storage->model;
    if (!saver->storage->binary || history_serial(saver->model))
        return STATUS_OK;
    Model *original = model_new();
    NEED(original);
    Image image;
    Status status = load_binary(saver->job, source, original);
    if (status == STATUS_OK)
        status = encode_model(saver->job, &saver->arena, original, (Placer){0}, &image);
    saver->unedited = status == STATUS_OK && image_equal(&image, &saver->image);
    model_free(original);
    if (saver->unedited)
        saver->image = whole_file(&saver->arena, source);
    /* A file that has changed on disk matters only if weights are needed from it. */
    return status == STATUS_IO ? STATUS_OK : status;
}

static Source *data_file_of(const Tensor *tensor)
{
    return tensor->payload->external->source;
}

static const char *location_path(Saver *saver, const Source *source)
{
    return path_join(saver->job, saver->storage->folder, str_from(source->label));
}

/* Saving in place need not touch the data files, if they still hold just what the model uses. */
static bool can_keep_data_files(const Saver *saver)
{
    if (!saver->in_place || saver->survey.has_new_weights ||
        saver->survey.external.count < saver->storage->opened_external_count)
        return false;
    const Source *checked = NULL;
    for (size_t i = 0; i < saver->survey.external.count; i++) {
        const Source *source = data_file_of(saver->survey.external.items[i]);
        if (source != checked &&
            (source->storage != saver->storage ||
             (!source->problem && (source->linked_away || !source_is_in_place(source)))))
            return false;
        checked = source;
    }
    return true;
}

static Status find_among_data_files(Saver *saver, const char *path, Source **found)
{
    *found = NULL;
    for (size_t i = 0; path_exists(path) && i < saver->storage->data_files.count; i++) {
        Source *source = saver->storage->data_files.items[i];
        if (!source->path)
            continue;
        const char *its_path = location_path(saver, source);
        NEED(its_path);
        if (path_same_file(path, its_path))
            *found = source;
    }
    return STATUS_OK;
}

/* Finds or makes the record of a path. It is NULL if there is no such folder, or no storage. */
static Status find_saved_file(Saver *saver, const char *path, SavedFile **file)
{
    Storage *storage = saver->model->storage;
    *file = NULL;
    const char *folder = path_folder(saver->job, path);
    folder = folder ? path_resolve(saver->job, folder) : NULL;
    path = folder ? path_join(saver->job, folder, str_from(path_name(path))) : NULL;
    NEED(!saver->job->scratch.failed);
    if (!storage || !path || (*file = map_get(&storage->saved_files, str_from(path))))
        return STATUS_OK;
    storage->arena.failed = false;
    Str key = str_copy(&storage->arena, str_from(path));
    NEED(key.size && (*file = NEW(&storage->arena, SavedFile)));
    (*file)->path = key.data;
    return map_put(&storage->saved_files, key, *file);
}

/* The model other than the one being saved that an earlier save left reading `file`, or NULL. */
static const char *other_reader(const Saver *saver, const SavedFile *file)
{
    const SavedFile *model = file ? file->model : NULL;
    bool reads = model && model != saver->saved && model->data == file;
    return reads && path_exists(model->path) && path_exists(file->path) ? model->path : NULL;
}

/* `*replaced` is the opened data file that lies at the path, if any. */
static Status guard_data_path(Saver *saver, const char *data_path, Source **replaced)
{
    const char *resolved = path_within(saver->job, saver->folder, data_path);
    const char *folder = path_folder(saver->job, data_path);
    NEED(resolved && folder);
    if (resolved == data_path && path_exists(folder))
        return FAIL(
            saver->job, STATUS_REFUSED,
            "the data file %s would lie outside the model's folder; choose another --data-file",
            data_path);
    const char *opened = saver->storage->path;
    if (path_same_file(data_path, saver->path) || (opened && path_same_file(data_path, opened)) ||
        !strcmp(resolved, path_name(saver->path)))
        return FAIL(saver->job, STATUS_REFUSED,
                    "the data file %s would replace a model; choose another --data-file",
                    data_path);
    TRY(find_among_data_files(saver, data_path, replaced));
    Source *source = *replaced;
    TRY(find_saved_file(saver, data_path, &saver->saved_data));
    const char *reader = source && !saver->in_place ? saver->storage->model.label
                                                    : other_reader(saver, saver->saved_data);
    if (reader)
        return FAIL(saver->job, STATUS_REFUSED,
                    "%s holds the weights of %s, which would break; choose another --data-file",
                    data_path, reader);
    /* Undo may need it again. */
    return source && source_is_in_place(source) ? source_hold(saver->job, source) : STATUS_OK;
}

/* Whether a location, however it is spelled, names the data file that is being written. */
static Status names_data_file(Saver *saver, Str location, bool *same)
{
    *same = str_equal(location, saver->data.location);
    if (*same || !str_ends_with(location, str_from(path_name(saver->data.location.data))))
        return STATUS_OK;
    const char *path = path_join(saver->job, saver->folder, location);
    const char *data_path = path_join(saver->job, saver->folder, saver->data.location);
    NEED(path && data_path);
    const char *folder = path_folder(saver->job, path);
    const char *data_folder = path_folder(saver->job, data_path);
    NEED(folder && data_folder);
    *same = !strcmp(path_name(path), path_name(data_path)) && path_same_file(folder, data_folder);
    return STATUS_OK;
}

static Status strand(Saver *saver, const Tensor *tensor)
{
    if (saver->options.weights != WEIGHTS_KEEP || saver->options.data_file)
        return payload_require(saver->job, tensor);
    if (saver->would_mislead)
        return STATUS_OK;
    TRY(names_data_file(saver, payload_location(tensor), &saver->would_mislead));
    if (!saver->stranded || saver->would_mislead)
        saver->stranded = tensor;
    return STATUS_OK;
}

static Status place(void *user, const Tensor *tensor, bool movable, Site *site)
{
    Saver *saver = user;
    if (payload_is_external(tensor) && external_problem(&saver->arena, tensor).size)
        return strand(saver, tensor);
    bool follows_others = saver->storage->opened_external_count && tensor_is_new_weight(tensor);
    if (payload_is_external(tensor) || (movable && (saver->moves_all || follows_others) &&
                                        tensor_can_go_external(&saver->arena, tensor)))
        return data_file_add(&saver->data, tensor, site);
    return STATUS_OK;
}

static Status lay_out(Saver *saver, Str location, Image *image)
{
    saver->data = data_file_new(&saver->arena, location);
    return encode_model(saver->job, &saver->arena, saver->model, (Placer){place, saver}, image);
}

static Status lay_out_below_limit(Saver *saver, Str location)
{
    TRY(lay_out(saver, location, &saver->image));
    if (image_size(&saver->image) >= LIMIT_MESSAGE_SIZE && !saver->moves_all) {
        saver->moves_all = true;
        job_notice(saver->job, "the model would reach 2 GiB, so its weights go to the data file %s",
                   location.data);
        TRY(lay_out(saver, location, &saver->image));
    }
    if (image_size(&saver->image) >= LIMIT_MESSAGE_SIZE)
        return FAIL(saver->job, STATUS_REFUSED,
                    "even with external data the model reaches 2 GiB, which no program reads");
    if (saver->would_mislead && saver->data.offsets.count)
        return payload_require(saver->job, saver->stranded);
    return STATUS_OK;
}

/* An unedited pair is copied as it is, if the data file keeps its name. */
static bool copy_pair(Saver *saver, Str location)
{
    if (!saver->unedited || saver->moves_all || saver->storage->data_files.count != 1)
        return false;
    Source *source = saver->storage->data_files.items[0];
    if (source->problem || !str_is(location, source->label))
        return false;
    saver->data = data_file_new(&saver->arena, location);
    saver->data.image = whole_file(&saver->arena, source);
    return true;
}

static Status place_at_same_offset(void *user, const Tensor *tensor, bool movable, Site *site)
{
    (void)movable;
    const Str *location = user;
    if (payload_is_external(tensor)) {
        Extent extent = external_extent(tensor);
        *site = (Site){SITE_EXTERNAL, *location, extent.offset, extent.size};
    }
    return STATUS_OK;
}

/* The same model under another name for its data file. A copied file keeps its own layout. */
static Status relocate(void *user, Str location, Image *image)
{
    Saver *saver = user;
    if (saver->copies_pair)
        return encode_model(saver->job, &saver->arena, saver->model,
                            (Placer){place_at_same_offset, &location}, image);
    DataFile data = saver->data;
    Status status = lay_out(saver, location, image);
    saver->data = data;
    return status;
}

static Status choose_location(Saver *saver, Str *location)
{
    const char *given = saver->options.data_file;
    if (given && given[0] == '/')
        NEED(given = path_within(saver->job, saver->folder, given));
    *location =
        given ? str_from(given) : str_format(&saver->arena, "%s.data", path_name(saver->path));
    NEED(!saver->arena.failed);
    const char *problem = location_problem(*location);
    if (!problem && str_contains(str_format(&saver->arena, "/%s/", location->data), STR("/../")))
        problem = "goes through '..'";
    if (problem)
        return FAIL(saver->job, STATUS_USAGE,
                    "the data file '%s' %s; give a name relative to the model's folder",
                    location->data, problem);
    return STATUS_OK;
}

static Status write_model(Saver *saver)
{
    const char *target = path_for_writing(saver->job, saver->path);
    NEED(target);
    saver->report.model_size = image_size(&saver->image);
    return publish_file(saver->job, target, &saver->image);
}

static Status write_pair(Saver *saver)
{
    struct stat status;
    if (path_descriptor(saver->path) >= 0 ||
        (!stat(saver->path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return FAIL(saver->job, STATUS_REFUSED,
                    "%s is not a file that a data file can lie beside; use --inline", saver->path);
    Image data = saver->data.image;
    FilePair pair = {saver->path,
                     path_join(saver->job, saver->folder, saver->data.location),
                     saver->data.location,
                     &saver->image,
                     &data,
                     relocate,
                     saver};
    NEED(pair.data_path);
    Source *replaced;
    TRY(guard_data_path(saver, pair.data_path, &replaced));
    saver->report = (SaveReport){image_size(&saver->image), image_size(&data), pair.data_path};
    TRY(publish_pair(saver->job, &pair));
    if (replaced)
        replaced->rewritten = !saver->copies_pair;
    return STATUS_OK;
}

static void tell_of_leftovers(Saver *saver)
{
    if (saver->stranded)
        job_notice(saver->job,
                   "the weights in '%.*s' could not be copied, so the saved model "
                   "still refers to that file",
                   STR_ARG(payload_location(saver->stranded)));
    size_t count = 0;
    const char *example = NULL;
    for (size_t i = 0; saver->in_place && i < saver->storage->data_files.count; i++) {
        const Source *source = saver->storage->data_files.items[i];
        bool reused = saver->report.data_path && str_is(saver->data.location, source->label);
        if (!saver->stranded && !reused && source_is_in_place(source) && !count++)
            example = source->label;
    }
    if (count)
        job_notice(saver->job, "the model no longer uses %s%s; nothing was deleted", example,
                   count > 1 ? " and its other former data files" : "");
}

static Status save_with_data(Saver *saver)
{
    Str location;
    TRY(choose_location(saver, &location));
    saver->copies_pair = copy_pair(saver, location);
    if (!saver->copies_pair)
        TRY(lay_out_below_limit(saver, location));
    TRY(saver->copies_pair || saver->data.offsets.count ? write_pair(saver) : write_model(saver));
    tell_of_leftovers(saver);
    return STATUS_OK;
}

static Status save_binary(Saver *saver)
{
    SaveOptions options = saver->options;
    TRY(survey_model(saver->job, &saver->arena, saver->model, &saver->image, &saver->survey));
    TRY(prefer_original(saver));
    bool has_external = saver->survey.external.count;
    bool fits = image_size(&saver->image) < LIMIT_MESSAGE_SIZE;
    if (options.weights == WEIGHTS_INLINE) {
        if (has_external || !fits)
            TRY(encode_inline(saver->job, &saver->arena, saver->model, &saver->image));
        TRY(write_model(saver));
        tell_of_leftovers(saver);
        return STATUS_OK;
    }
    saver->moves_all = options.weights == WEIGHTS_EXTERNAL || (options.data_file && !has_external);
    bool wants_data = has_external || saver->storage->opened_external_count;
    if (fits && !saver->moves_all && !options.data_file &&
        (!wants_data || can_keep_data_files(saver)))
        return write_model(saver);
    return save_with_data(saver);
}

static Status save_text(Saver *saver)
{
    if (saver->options.weights == WEIGHTS_EXTERNAL || saver->options.data_file)
        return FAIL(saver->job, STATUS_USAGE,
                    "ONNX text is written without a data file; save to a .onnx file instead");
    TRY(survey_model(saver->job, &saver->arena, saver->model, &saver->image, &saver->survey));
    TextStyle style = {.keep_external = saver->in_place && saver->options.weights == WEIGHTS_KEEP};
    double external_size = 0;
    for (size_t i = 0; i < saver->survey.external.count; i++) {
        const Tensor *tensor = saver->survey.external.items[i];
        style.keep_external &= data_file_of(tensor)->storage == saver->storage;
        external_size += (double)external_extent(tensor).size;
    }
    if ((double)image_size(&saver->image) + (style.keep_external ? 0 : external_size) >
        LIMIT_TEXT_WEIGHTS)
        return FAIL(saver->job, STATUS_REFUSED,
                    "the model is above the limit of %d MiB for ONNX text; save it as .onnx, or "
                    "use `print`, which leaves the weights out",
                    LIMIT_TEXT_WEIGHTS >> 20);
    saver->image = (Image){.bytes.arena = &saver->arena};
    TRY(text_write_model(saver->job, &saver->image.bytes, saver->model, style));
    return write_model(saver);
}

static bool is_at(const Saver *saver, const char *folder, const char *path)
{
    return !strcmp(path_name(saver->path), path_name(path)) &&
           path_same_file(saver->folder, folder);
}

/* A link within the folder stands for its target, since the two share their data files. */
static Status locate_target(Saver *saver)
{
    const Storage *storage = saver->storage;
    const char *target = path_for_writing(saver->job, saver->path);
    NEED(target && (saver->folder = path_folder(saver->job, saver->path)));
    const char *target_folder = path_folder(saver->job, target);
    NEED(target_folder);
    if (path_same_file(saver->folder, target_folder))
        saver->path = target;
    saver->in_place = storage->path && (is_at(saver, storage->folder, storage->path) ||
                                        (is_at(saver, storage->real_folder, storage->model.path) &&
                                         path_same_file(storage->folder, storage->real_folder)));
    return STATUS_OK;
}

/* A placement that was asked for holds for later saves to the same path. */
static Status save_binary_as_before(Saver *saver)
{
    Storage *storage = saver->model->storage;
    SavedFile *saved = saver->saved;
    if (!saved)
        return save_binary(saver);
    storage->arena.failed = false;
    SaveOptions *options = &saver->options;
    if (options->data_file)
        options->data_file = str_copy(&storage->arena, str_from(options->data_file)).data;
    else if (options->weights == WEIGHTS_KEEP)
        *options = saved->options;
    NEED(!storage->arena.failed);
    TRY(save_binary(saver));
    saved->options = *options;
    saved->data = saver->saved_data;
    if (saved->data)
        saved->data->model = saved;
    return STATUS_OK;
}

static Status save(Saver *saver)
{
    const Storage *storage = saver->storage;
    if (saver->options.weights == WEIGHTS_INLINE && saver->options.data_file)
        return FAIL(saver->job, STATUS_USAGE, "a model with its weights inline has no data file");
    bool as_text = path_names_text(saver->path);
    TRY(locate_target(saver));
    Source *source;
    TRY(find_among_data_files(saver, saver->path, &source));
    TRY(find_saved_file(saver, saver->path, &saver->saved));
    const char *reader =
        source && !saver->in_place ? storage->model.label : other_reader(saver, saver->saved);
    if (reader)
        return FAIL(saver->job, STATUS_REFUSED, "%s holds the weights of %s; save to another name",
                    saver->path, reader);
    return as_text ? save_text(saver) : save_binary_as_before(saver);
}

Status model_save(Job *job, const Model *model, const char *path, SaveOptions options,
                  SaveReport *report)
{
    Storage none = {0};
    Saver saver = {.job = job,
                   .model = model,
                   .storage = model->storage ? model->storage : &none,
                   .path = path,
                   .options = options};
    Status status = save(&saver);
    arena_free(&saver.arena);
    if (report)
        *report = saver.report;
    return status;
}
