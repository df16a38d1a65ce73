package io.urutau.spec;

import io.urutau.plan.Cast;
import io.urutau.plan.Filter;
import io.urutau.plan.MessageField;
import io.urutau.plan.MetadataColumn;
import io.urutau.plan.NamePattern;
import io.urutau.plan.PartitionField;
import io.urutau.plan.TablePattern;
import io.urutau.plan.WriteMode;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.MapType;
import io.urutau.spec.model.NullableChoice;
import io.urutau.spec.model.Quantities;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import io.urutau.spec.model.Switched;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The keys of one item of {@code tables}. */
final class TableKeys {
  static final Key<TablePattern> SOURCE =
      Key.of(
              "source",
              new Switched<>(
                  new Key.Condition(SourceKeys.KIND, List.of(SourceKeys.KAFKA)),
                  TableNames.TOPIC,
                  TableNames.SOURCE),
              "the table or the topic to read, or a pattern such as shop.*")
          .required();
  static final Key<List<NamePattern>> TARGET =
      Key.of("target", TableNames.TARGET, "the table to write, by default named like its source");
  static final Key<WriteMode> WRITE_MODE =
      Key.of(
          "writeMode",
          Scalars.choice(List.of(WriteMode.values())),
          "what a change does to the target");
  static final Key<List<String>> PRIMARY_KEY =
      Key.of("primaryKey", new ListType<>(TableNames.COLUMN), "the columns that identify a row");
  static final Key<List<PartitionField>> PARTITION_BY =
      Key.of("partitionBy", new PartitioningType(), "the partitioning of a new target");
  static final Key<Boolean> CREATE_IF_NOT_EXISTS =
      Key.of("createIfNotExists", Scalars.BOOLEAN, "whether a missing target is created")
          .byDefault("true");

  static final Key<Long> WORKER_NUMBER =
      Key.of("number", Scalars.number(1, 1024), "the most writers that the table's log gets")
          .byDefault("1");
  static final Key<Long> WORKER_MAX =
      Key.of("max", Scalars.number(1, 1024), "on Kubernetes, the most that the autoscaler may run");
  static final Key<BigDecimal> WORKER_CPU =
      Key.of("cpu", Quantities.CPU, "on Kubernetes, the least processors of a TaskManager");
  static final Key<Long> WORKER_MEMORY =
      Key.of("memory", Quantities.MEMORY, "on Kubernetes, the least memory of a TaskManager");
  static final Key<Section> WORKERS =
      Key.of(
          "workers",
          Shape.of(WORKER_NUMBER, WORKER_MAX, WORKER_CPU, WORKER_MEMORY),
          "the writers of the table");

  static final Key<String> ON_DELETE =
      Key.of(
              "onDelete",
              Scalars.choice(List.of("record", "skip")),
              "whether an append table gets a row for a delete")
          .byDefault("record");
  static final Key<List<String>> COLUMN_FILTER =
      Key.of(
          "columnFilter",
          new ListType<>(TableNames.COLUMN),
          "the columns to carry, beside the key's");
  static final Key<List<String>> COLUMN_EXCLUDE =
      Key.of("columnExclude", new ListType<>(TableNames.COLUMN), "the columns to leave out");
  static final Key<Filter> FILTER = Key.of("filter", new FilterType(), "the rows to carry");
  static final Key<Boolean> FILTER_IMMUTABLE =
      Key.of(
              "filterImmutable",
              Scalars.BOOLEAN,
              "a promise that no update moves a row into or out of an append table's filter")
          .byDefault("false");
  static final Key<Map<String, Cast>> CAST =
      Key.of("cast", new MapType<>(Casts.TYPE), "the types that columns get in the target");
  static final Key<String> CHUNK_COLUMN =
      Key.of("chunkColumn", TableNames.COLUMN, "the key column to split a copy by");
  static final Key<String> ON_BAD_VALUE =
      Key.of(
              "onBadValue",
              new NullableChoice(Scalars.choice(List.of("fail", "null"))),
              "what becomes of a value that its column cannot hold")
          .byDefault("fail");
  static final Key<String> RECOPY =
      Key.of(
              "recopy",
              Scalars.choice(List.of("auto", "manual")),
              "whether a table that needs a new copy gets it unasked")
          .byDefault("auto");
  static final Key<String> CASCADES =
      Key.of(
              "cascades",
              Scalars.choice(List.of("repair", "ignore")),
              "whether rows that a cascading foreign key changed are mended")
          .byDefault("repair")
          .onlyWhen(SourceKeys.KIND, SourceKeys.MYSQL);

  static final Key<MetadataColumn.Origin> METADATA_FROM =
      Key.of(
              "from",
              Scalars.choice(List.of(MetadataColumn.Origin.values())),
              "what the column tells")
          .required();
  static final Key<String> METADATA_AS =
      Key.of("as", TableNames.COLUMN, "the name of the column").required();
  static final Key<List<Section>> METADATA =
      Key.of(
          "metadata",
          new ListType<>(Shape.of(METADATA_FROM, METADATA_AS)),
          "further columns, which tell of the change");

  static final Key<String> BOOTSTRAP_MODE =
      Key.of(
              "mode",
              Scalars.choice(List.of("snapshot", "adopt", "adopt-verify")),
              "whether the target is copied, or keeps the rows that it has")
          .byDefault("snapshot");
  static final Key<String> START_AT =
      Key.of(
              "startAt",
              Scalars.choice(List.of("current", "explicit")),
              "where in the log an adopted table goes on")
          .byDefault("current")
          .onlyWhen(BOOTSTRAP_MODE, "adopt", "adopt-verify");
  static final Key<String> POSITION =
      Key.of(
          "position", Scalars.TEXT, "the LSN, the GTID set or the offsets for startAt: explicit");
  static final Key<Section> BOOTSTRAP =
      Key.of(
          "bootstrap",
          Shape.of(BOOTSTRAP_MODE, START_AT, POSITION),
          "how a target that is new to the pipeline begins");

  static final Key<String> MODE =
      Key.of(
              "mode",
              Scalars.choice(List.of("cdc", "incremental")),
              "whether the log is read, or the table polled")
          .byDefault("cdc");
  static final Key<String> CURSOR =
      Key.of("cursor", TableNames.COLUMN, "the column by which new and changed rows are polled");
  static final Key<Duration> LATE_WINDOW =
      Key.of(
              "lateWindow",
              Scalars.DURATION,
              "the longest that a polled row may take from getting its cursor value to its commit")
          .byDefault("5m");
  static final Key<List<String>> IDENTITY =
      Key.of(
              "identity",
              new ListType<>(TableNames.COLUMN),
              "the metadata columns that identify a message")
          .onlyWhen(SourceKeys.KIND, SourceKeys.KAFKA);
  static final Key<List<MessageField>> COLUMNS =
      Key.of("columns", new ColumnsType(), "the values to take from each message")
          .onlyWhen(SourceKeys.KIND, SourceKeys.KAFKA);

  static final Shape SHAPE =
      Shape.of(
          SOURCE,
          TARGET,
          WRITE_MODE,
          PRIMARY_KEY,
          SinkKeys.ofIceberg(PARTITION_BY),
          CREATE_IF_NOT_EXISTS,
          WORKERS,
          ON_DELETE,
          COLUMN_FILTER,
          COLUMN_EXCLUDE,
          FILTER,
          FILTER_IMMUTABLE,
          CAST,
          CHUNK_COLUMN,
          ON_BAD_VALUE,
          RECOPY,
          CASCADES,
          METADATA,
          BOOTSTRAP,
          SinkKeys.ofIceberg(MaintenanceKeys.MAINTENANCE),
          MODE,
          CURSOR,
          LATE_WINDOW,
          EnrichKeys.ENRICH,
          IDENTITY,
          COLUMNS);

  private TableKeys() {}
}
