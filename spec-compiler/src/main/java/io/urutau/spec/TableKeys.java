package io.urutau.spec;

import io.urutau.config.ListType;
import io.urutau.config.MapType;
import io.urutau.config.MappingType;
import io.urutau.config.NameTypes;
import io.urutau.config.NullableChoiceType;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.ColumnCast;
import io.urutau.plan.MessageField;
import io.urutau.plan.MetadataColumn;
import io.urutau.plan.NamePattern;
import io.urutau.plan.PartitionField;
import io.urutau.plan.RowFilter;
import io.urutau.plan.TablePattern;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.WriteMode;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The keys of one item of {@code tables}. */
final class TableKeys {
  /**
   * The keys of a table's policies take their defaults from here. None of those depends on the
   * write mode.
   */
  static final TablePolicies DEFAULT_POLICIES = TablePolicies.defaults(WriteMode.UPSERT);

  static final boolean DEFAULT_CREATE_IF_NOT_EXISTS = true;
  static final int DEFAULT_WORKERS = 1;

  static final SpecKey<TablePattern> SOURCE =
      SpecKey.of(
              "source",
              NameTypes.SOURCE,
              "the table or the topic to read, or a pattern such as shop.*")
          .required();
  static final SpecKey<List<NamePattern>> TARGET =
      SpecKey.of(
          "target", NameTypes.TARGET, "the table to write, by default named like its source");
  static final SpecKey<WriteMode> WRITE_MODE =
      SpecKey.of(
          "writeMode",
          ScalarTypes.choice(List.of(WriteMode.values())),
          "what a change does to the target");
  static final SpecKey<List<String>> PRIMARY_KEY =
      SpecKey.of("primaryKey", new ListType<>(NameTypes.COLUMN), "the columns that identify a row");
  static final SpecKey<List<PartitionField>> PARTITION_BY =
      SpecKey.of("partitionBy", new PartitionByType(), "the partitioning of a new target");
  static final SpecKey<Boolean> CREATE_IF_NOT_EXISTS =
      SpecKey.of("createIfNotExists", ScalarTypes.BOOLEAN, "whether a missing target is created")
          .byDefault(String.valueOf(DEFAULT_CREATE_IF_NOT_EXISTS));

  static final SpecKey<Long> WORKER_NUMBER =
      SpecKey.of(
              "number",
              ScalarTypes.number(1, 1024),
              "the most writers that share the table's changes")
          .byDefault(String.valueOf(DEFAULT_WORKERS));
  static final SpecKey<Long> WORKER_MAX =
      SpecKey.of(
          "max",
          ScalarTypes.number(1, 1024),
          "on Kubernetes, the most workers that the autoscaler may run");
  static final SpecKey<BigDecimal> WORKER_CPU =
      SpecKey.of("cpu", PodSizeTypes.CPU, "on Kubernetes, the minimum processors of a TaskManager");
  static final SpecKey<Long> WORKER_MEMORY =
      SpecKey.of(
          "memory", PodSizeTypes.MEMORY, "on Kubernetes, the minimum memory of a TaskManager");
  static final SpecKey<SpecSection> WORKERS =
      SpecKey.of(
          "workers",
          MappingType.of(WORKER_NUMBER, WORKER_MAX, WORKER_CPU, WORKER_MEMORY),
          "the writers of the table");

  static final SpecKey<String> ON_DELETE =
      SpecKey.of(
              "onDelete",
              ScalarTypes.choice(List.of("record", "skip")),
              "whether an append table gets a row for a delete")
          .byDefault("record");
  static final SpecKey<List<String>> COLUMN_FILTER =
      SpecKey.of(
          "columnFilter",
          new ListType<>(NameTypes.COLUMN),
          "the columns to replicate, in addition to the key");
  static final SpecKey<List<String>> COLUMN_EXCLUDE =
      SpecKey.of("columnExclude", new ListType<>(NameTypes.COLUMN), "the columns to leave out");
  static final SpecKey<RowFilter> FILTER =
      SpecKey.of("filter", new FilterType(), "the rows to replicate");
  static final SpecKey<Boolean> FILTER_IMMUTABLE =
      SpecKey.of(
              "filterImmutable",
              ScalarTypes.BOOLEAN,
              "a promise that no update moves a row into or out of an append table's filter")
          .byDefault("false");
  static final SpecKey<Map<String, ColumnCast>> CAST =
      SpecKey.of(
          "cast", new MapType<>(CastSyntax.TYPE), "the types that columns get in the target");
  static final SpecKey<String> CHUNK_COLUMN =
      SpecKey.of("chunkColumn", NameTypes.COLUMN, "the key column to split a copy by");
  static final SpecKey<String> ON_BAD_VALUE =
      SpecKey.of(
              "onBadValue",
              new NullableChoiceType(ScalarTypes.choice(List.of("fail", "null", "deadLetter"))),
              "what happens to a value that does not fit its column")
          .byDefault(DEFAULT_POLICIES.nullBadValues() ? "null" : "fail");
  static final SpecKey<String> RECOPY =
      SpecKey.of(
              "recopy",
              ScalarTypes.choice(List.of("auto", "manual")),
              "whether a table that needs a new copy gets it automatically")
          .byDefault(DEFAULT_POLICIES.autoRecopy() ? "auto" : "manual");
  static final SpecKey<String> CASCADES =
      SpecKey.of(
              "cascades",
              ScalarTypes.choice(List.of("repair", "ignore")),
              "whether the target follows the changes of a cascading foreign key")
          .byDefault(DEFAULT_POLICIES.repairCascades() ? "repair" : "ignore");

  static final SpecKey<MetadataColumn.Origin> METADATA_FROM =
      SpecKey.of(
              "from",
              ScalarTypes.choice(List.of(MetadataColumn.Origin.values())),
              "what the column holds")
          .required();
  static final SpecKey<String> METADATA_AS =
      SpecKey.of("as", NameTypes.COLUMN, "the name of the column").required();
  static final SpecKey<List<SpecSection>> METADATA =
      SpecKey.of(
          "metadata",
          new ListType<>(MappingType.of(METADATA_FROM, METADATA_AS)),
          "extra columns that describe the change");

  static final SpecKey<String> BOOTSTRAP_MODE =
      SpecKey.of(
              "mode",
              ScalarTypes.choice(List.of("snapshot", "adopt", "adopt-verify")),
              "whether the target is copied, or keeps the rows that it has")
          .byDefault(DEFAULT_POLICIES.bootstrap().name().toLowerCase(Locale.ROOT));
  static final SpecKey<String> START_AT =
      SpecKey.of(
              "startAt",
              ScalarTypes.choice(List.of("current", "explicit")),
              "where in the log an adopted table continues")
          .byDefault("current")
          .onlyWhen(BOOTSTRAP_MODE, "adopt", "adopt-verify");
  static final SpecKey<String> POSITION =
      SpecKey.of(
          "position", ScalarTypes.TEXT, "the position in the source's log, for startAt: explicit");
  static final SpecKey<SpecSection> BOOTSTRAP =
      SpecKey.of(
          "bootstrap",
          MappingType.of(BOOTSTRAP_MODE, START_AT, POSITION),
          "how a target that is new to the pipeline gets its first rows");

  static final SpecKey<String> MODE =
      SpecKey.of(
              "mode",
              ScalarTypes.choice(List.of("cdc", "incremental")),
              "whether the log is read, or the table polled")
          .byDefault("cdc");
  static final SpecKey<String> CURSOR =
      SpecKey.of("cursor", NameTypes.COLUMN, "the column by which new and changed rows are polled");
  static final SpecKey<Duration> LATE_WINDOW =
      SpecKey.of(
              "lateWindow",
              ScalarTypes.DURATION,
              "the longest time between a polled row getting its cursor value and its commit")
          .byDefault("5m");
  static final SpecKey<List<String>> IDENTITY =
      SpecKey.of(
          "identity",
          new ListType<>(NameTypes.COLUMN),
          "the metadata columns that identify a message");
  static final SpecKey<List<MessageField>> COLUMNS =
      SpecKey.of("columns", new MessageColumnsType(), "the values to take from each message");

  private TableKeys() {}
}
