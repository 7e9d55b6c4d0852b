/* A row for each thermometer in sysfs: those of hwmon, and the thermal zones that it lacks. */
#include "base/names.h"
#include "sources/procfs/file_source.h"
#include "sources/procfs/timed_reads.h"
#include "sources/system/system.h"

#include <fcntl.h>
#include <fnmatch.h>

#define HWMON "/sys/class/hwmon"
#define THERMAL "/sys/class/thermal"
#define RELIST_NS (30 * NS_PER_SECOND)
#define NO_SENSORS_NOTE "sysfs has no temperatures here, as in most virtual machines"
#define ABSOLUTE_ZERO (-273150)

enum {
	PART_INPUT,
	PART_LIMIT,
	PART_KEY
};

#define DEGREES(name, title, part, total, text)                                        \
	{                                                                              \
		name, title, EVENT_LEVEL, UNIT_NONE, ON_SENSOR, part,                  \
			.description = (text), .flags = (total) | EVENT_SLOW,          \
			.marks = MARK_ESTIMATE, .scale = 0.001, .unit_name = "Celsius" \
	}

/* clang-format off */
static const struct event_spec specs[] = {
	{ "sensor", "SENSOR", EVENT_PROPERTY, UNIT_TEXT, ON_SENSOR, PART_KEY,
	  .description = "The thermometer's driver and label" },
	DEGREES("temperature", "TEMP-C", PART_INPUT, EVENT_LARGEST,
		"Degrees Celsius; of several sensors, the hottest's"),
	DEGREES("temperature_limit", "LIMIT-C", PART_LIMIT, EVENT_NO_TOTAL,
		"The temperature that the driver calls critical"),
};
/* clang-format on */

typedef VEC(struct sensor {
	char *name;
	char *paths[2]; /* by part; the limit's is NULL if there is none */
}) sensor_list;

struct sensors {
	struct file_source file;
	sensor_list list;
	uint64_t listed_ns;
	struct timed_reads reads; /* a driver may have to ask a slow bus, or a disk */
};

struct listing {
	const struct host *host;
	sensor_list *list;
	struct names names, drivers;
};

static void sensor_list_free(sensor_list *list)
{
	vec_for_each(sensor, list) {
		free(sensor->name);
		array_for_each(path, sensor->paths)
			free(*path);
	}
	vec_free(list);
}

/* Takes the paths over. Two disks or two packages have the same names, and are numbered. */
static void add_sensor(struct listing *listing, const char *name, char *input, char *limit)
{
	struct sensor sensor = { xstrdup(name), { input, limit } };

	for (int number = 2; !names_add(&listing->names, sensor.name); number++) {
		free(sensor.name);
		sensor.name = xasprintf("%s #%d", name, number);
	}
	if (limit && !host_has(listing->host, limit))
		string_replace(&sensor.paths[PART_LIMIT], NULL);
	vec_push(listing->list, sensor);
}

static void list_chip(struct listing *listing, const char *chip)
{
	AUTO_FREE char *driver = host_read_line(listing->host, HWMON "/%s/name", chip);
	AUTO_STRINGS strings files = { 0 };

	host_list(listing->host, &files, HWMON "/%s", chip);
	vec_for_each(file, &files) {
		AUTO_FREE char *label = NULL, *name = NULL;

		if (fnmatch("temp*_input", *file, 0) != 0)
			continue;
		*strchr(*file, '_') = '\0';
		label = host_read_line(listing->host, HWMON "/%s/%s_label", chip, *file);
		name = xasprintf("%s %s", driver ?: chip, label ?: *file);
		names_add(&listing->drivers, driver ?: chip);
		add_sensor(listing, name, xasprintf(HWMON "/%s/%s_input", chip, *file),
			   xasprintf(HWMON "/%s/%s_crit", chip, *file));
	}
}

static char *critical_trip_of(const struct host *host, const char *zone)
{
	for (int trip = 0;; trip++) {
		AUTO_FREE char *type =
			host_read_line(host, THERMAL "/%s/trip_point_%d_type", zone, trip);

		if (!type)
			return NULL;
		if (strcmp(type, "critical") == 0)
			return xasprintf(THERMAL "/%s/trip_point_%d_temp", zone, trip);
	}
}

/* A zone that is in hwmon too has its type as the driver's name there, with _ for -. */
static void list_zone(struct listing *listing, const char *zone)
{
	AUTO_FREE char *type = text_after(zone, "thermal_zone") ?
				       host_read_line(listing->host, THERMAL "/%s/type", zone) :
				       NULL;

	for (char *hyphen = type; hyphen && (hyphen = strchr(hyphen, '-'));)
		*hyphen = '_';
	if (type && names_find(&listing->drivers, type) == NO_INDEX)
		add_sensor(listing, type, xasprintf(THERMAL "/%s/temp", zone),
			   critical_trip_of(listing->host, zone));
}

static void list_sensors(const struct host *host, sensor_list *list)
{
	struct listing listing = { host, list };
	AUTO_STRINGS strings chips = { 0 }, zones = { 0 };

	host_list(host, &chips, HWMON);
	vec_for_each(chip, &chips)
		list_chip(&listing, *chip);
	host_list(host, &zones, THERMAL);
	vec_for_each(zone, &zones)
		list_zone(&listing, *zone);
	names_free(&listing.names);
	names_free(&listing.drivers);
}

static int read_sensor(const char *path, struct buffer *out)
{
	return buffer_read_file(out, AT_FDCWD, path, 64, READ_ONE_RECORD);
}

static void store(struct sensors *sensors, struct raw_column *column, uint32_t slot,
		  const struct sensor *sensor)
{
	const char *path = sensor->paths[column->spec->part];
	struct read_result result;
	AUTO_FREE char *note = NULL;
	double thousandths;

	if (!path) {
		raw_column_set_unknown(column, slot, UNKNOWN_NO_LIMIT);
		return;
	}
	result = timed_reads_take(&sensors->reads, id_of_text(path));
	if (!result.error && text_to_double(text_trim(result.contents.data), &thousandths) &&
	    thousandths > ABSOLUTE_ZERO && thousandths < INT_MAX) {
		raw_column_store(column, slot,
				 (struct reading){ { (int64_t)thousandths }, KNOWN, result.marks });
	} else {
		note = xasprintf("%s gives no temperature: %s", sensor->name,
				 result.error ? read_error_text(result.error) : "it is impossible");
		raw_column_set_unknown(column, slot,
				       result.error ? read_error_state(result.error) :
						      UNKNOWN_UNREADABLE);
		raw_column_explain_gaps(column, note);
	}
	buffer_free(&result.contents);
}

static void request_reads(struct sensors *sensors, const struct raw_column *column)
{
	vec_for_each(sensor, &sensors->list) {
		const char *path = sensor->paths[column->spec->part];
		AUTO_FREE char *full = xasprintf("%s%s", sensors->file.host->root, path ?: "");

		if (path)
			timed_reads_request(&sensors->reads, id_of_text(path), read_sensor, full);
	}
}

static void sensors_read(struct source *source, struct snapshot *snapshot,
			 const struct request *request)
{
	struct sensors *sensors = (struct sensors *)source;
	struct row_set *set = &snapshot->sets[ROWS_SENSOR];

	if (!set->wanted)
		return;
	if (set->expanded || snapshot->time_ns - sensors->listed_ns > RELIST_NS) {
		sensor_list_free(&sensors->list);
		list_sensors(sensors->file.host, &sensors->list);
		sensors->listed_ns = snapshot->time_ns;
	}
	raw_columns_for_each(column, set, source) {
		raw_column_set_note(column, sensors->list.len ? NULL : NO_SENSORS_NOTE);
		if (column->spec->part != PART_KEY)
			request_reads(sensors, column);
	}
	timed_reads_wait(&sensors->reads, snapshot, request);
	vec_for_each(sensor, &sensors->list) {
		const struct row *row =
			snapshot_visit(snapshot, ROWS_SENSOR, id_of_text(sensor->name));

		file_source_store_text(&sensors->file, set, PART_KEY, row, sensor->name);
		raw_columns_for_each(column, set, source) {
			if (column->spec->part != PART_KEY)
				store(sensors, column, row_slot(&set->rows, row), sensor);
		}
	}
	snapshot_remove_unvisited(snapshot, ROWS_SENSOR);
}

static struct availability sensors_availability(struct source *source,
						const struct event_spec *spec)
{
	sensor_list list = { 0 };
	bool exists;

	list_sensors(file_source_of(source)->host, &list);
	exists = list.len;
	sensor_list_free(&list);
	return (struct availability){ .exists = exists,
				      .problem = exists ? NULL : NO_SENSORS_NOTE };
}

static void sensors_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnosis_add_event(diagnosis, "temperatures", BUILTIN_PREFIX "temperature");
}

static void sensors_free(struct source *source)
{
	struct sensors *sensors = (struct sensors *)source;

	timed_reads_free(&sensors->reads);
	sensor_list_free(&sensors->list);
	file_source_free(source);
}

void sensors_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = sensors_free,
		.read[PHASE_SLOW] = sensors_read,
		.availability = sensors_availability,
		.diagnose = sensors_diagnose,
		.can_rest = true,
	};

	events_declare_yielding(events,
				file_source_register(events, host, sizeof(struct sensors), &ops),
				specs, ARRAY_SIZE(specs));
}
