package io.urutau.lake;

import io.urutau.plan.TableName;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.jspecify.annotations.Nullable;

/** Notices that a catalog has answered a commit with success, and left part of it out. */
final class IgnoredChangeCheck {
  private static final String OTHER_CATALOG =
      "use a catalog that supports this; docs/catalogs.md lists some";

  private IgnoredChangeCheck() {}

  /**
   * Fails if a part of the table that the commit changed is still as it was before. The answer may
   * include later commits of other writers, so any other difference proves nothing.
   */
  static void check(
      CatalogService service,
      TableName name,
      TableMetadata before,
      TableMetadata sent,
      TableMetadata answer) {
    if (answer.lastSequenceNumber() > sent.lastSequenceNumber()) {
      return;
    }
    Predicate<Function<TableMetadata, @Nullable Object>> ignored =
        part ->
            !Objects.equals(part.apply(before), part.apply(sent))
                && Objects.equals(part.apply(before), part.apply(answer));
    for (String ref : Sets.union(before.refs().keySet(), sent.refs().keySet())) {
      if (ignored.test(
          table -> table.refs().containsKey(ref) ? table.ref(ref).snapshotId() : null)) {
        throw ref.equals(SnapshotRef.MAIN_BRANCH)
            ? LakeCodes.IGNORED.error(service, name, "its new snapshot", OTHER_CATALOG)
            : LakeCodes.IGNORED.error(
                service,
                name,
                "the tag " + ref,
                "remove sink.consistentTags, since this catalog keeps no tags on tables");
      }
    }
    for (String property : Sets.union(before.properties().keySet(), sent.properties().keySet())) {
      if (isState(property) && ignored.test(table -> table.properties().get(property))) {
        throw LakeCodes.IGNORED.error(
            service,
            name,
            "the property " + property,
            "allow the table properties cdc.* and urutau.* in the catalog, since they hold the pipeline's state");
      }
    }
    // The metadata would grow for ever, unless the service expires snapshots itself.
    if (!service.managesFiles()
        && before.snapshots().stream()
            .map(Snapshot::snapshotId)
            .anyMatch(id -> sent.snapshot(id) == null && answer.snapshot(id) != null)) {
      throw LakeCodes.IGNORED.error(service, name, "the removal of old snapshots", OTHER_CATALOG);
    }
    if (ignored.test(table -> table.schema().asStruct())) {
      throw LakeCodes.IGNORED.error(
          service,
          name,
          "its new columns",
          "give the table a new target, since this catalog cannot change its columns");
    }
    if (ignored.test(table -> table.spec().fields())) {
      throw LakeCodes.IGNORED.error(
          service,
          name,
          "its new partitioning",
          "set partitionBy back, or give the table a new target");
    }
  }

  /** Other properties only tune a table, and a catalog may have its own values for them. */
  private static boolean isState(String property) {
    return property.startsWith("urutau.") || property.startsWith("cdc.");
  }
}
