package io.urutau.spec;

import io.urutau.plan.PartitionField;
import io.urutau.plan.TableName;
import io.urutau.plan.WriteMode;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.util.List;

/** The keys of one item of {@code tables}. */
final class TableKeys {
  static final Key<TableName> SOURCE =
      Key.of("source", TableNames.SOURCE, "the table to read").required();
  static final Key<List<String>> TARGET =
      Key.of("target", TableNames.TARGET, "the table to write, by default named like its source");
  static final Key<WriteMode> WRITE_MODE =
      Key.of(
          "writeMode",
          Scalars.choice(List.of(WriteMode.values()), "append-idempotent"),
          "what a change does to the target");
  static final Key<List<String>> PRIMARY_KEY =
      Key.of(
          "primaryKey",
          new ListType<>(Scalars.matching(".+", "the name of a column")),
          "the columns that identify a row");
  static final Key<List<PartitionField>> PARTITION_BY =
      Key.of("partitionBy", new PartitioningType(), "the partitioning of a new target");
  static final Key<Boolean> CREATE_IF_NOT_EXISTS =
      Key.of("createIfNotExists", Scalars.BOOLEAN, "whether a missing target is created")
          .byDefault("true");

  static final Key<Long> WORKER_NUMBER =
      Key.of("number", Scalars.number(1, 1024), "the most writers that the table's log gets")
          .byDefault("1");
  static final Key<Section> WORKERS =
      Key.of(
          "workers",
          Shape.of(
              WORKER_NUMBER,
              Key.unsupported("max"),
              Key.unsupported("cpu"),
              Key.unsupported("memory")),
          "the writers of the table");

  static final Shape SHAPE =
      Shape.of(
          SOURCE,
          TARGET,
          WRITE_MODE,
          PRIMARY_KEY,
          PARTITION_BY,
          CREATE_IF_NOT_EXISTS,
          WORKERS,
          Key.unsupported("onDelete"),
          Key.unsupported("columnFilter"),
          Key.unsupported("columnExclude"),
          Key.unsupported("recopy"),
          Key.unsupported("filter"),
          Key.unsupported("filterImmutable"),
          Key.unsupported("cast"),
          Key.unsupported("onBadValue"),
          Key.unsupported("metadata"),
          Key.unsupported("bootstrap"),
          Key.unsupported("chunkColumn"),
          Key.unsupported("mode"),
          Key.unsupported("cursor"),
          Key.unsupported("enrich"),
          Key.unsupported("maintenance"),
          Key.unsupported("cascades").onlyWhen(SourceKeys.KIND, SourceKeys.MYSQL),
          Key.unsupported("identity").onlyWhen(SourceKeys.KIND, SourceKeys.KAFKA),
          Key.unsupported("columns").onlyWhen(SourceKeys.KIND, SourceKeys.KAFKA));

  private TableKeys() {}
}
