package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.ReservedNames;
import io.urutau.plan.TableRoute;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.util.SnapshotUtil;

/** A table of a simulation, whose snapshots Iceberg's own reader compares with its source. */
final class SimulatedTarget {
  final TableRoute route;
  final SimulatedSource source;

  private final SimulatedCatalog catalog;
  private final List<String> trace;
  private final Set<Long> checked = new HashSet<>();
  private int published = -1;

  SimulatedTarget(
      TableRoute route, SimulatedSource source, SimulatedCatalog catalog, List<String> trace) {
    this.route = route;
    this.source = source;
    this.catalog = catalog;
    this.trace = trace;
  }

  String name() {
    return route.target().toString();
  }

  /** The position of the last snapshot that was checked, or -1 if there is none. */
  int published() {
    return published;
  }

  void checkNewSnapshots() {
    Table table = catalog.target(route.target()).orElse(null);
    if (table == null) {
      return;
    }
    assertThat(table.refs().keySet())
        .as("what every catalog has")
        .isSubsetOf(SnapshotRef.MAIN_BRANCH);
    List<Snapshot> history = new ArrayList<>();
    SnapshotUtil.currentAncestors(table).forEach(snapshot -> history.add(0, snapshot));
    for (Snapshot snapshot : history) {
      if (!snapshot.summary().containsKey(ReservedNames.POSITION)) {
        assertThat(snapshot.summary())
            .as("a snapshot of the first copy")
            .containsEntry("total-data-files", "0");
      } else if (checked.add(snapshot.snapshotId())) {
        int position = SimulatedGeneration.position(snapshot.summary().get(ReservedNames.POSITION));
        assertThat(position).isGreaterThanOrEqualTo(published);
        check(table, snapshot, position);
        published = position;
      }
    }
  }

  /** Checks that the table's present rows are the source's at a position. */
  void checkPresentRows(int position) {
    Table table = catalog.target(route.target()).orElseThrow();
    check(table, table.currentSnapshot(), position);
  }

  private void check(Table table, Snapshot snapshot, int position) {
    trace.add("checking a snapshot of " + name() + " at " + position);
    assertThat(
            ExternalIcebergClient.rows(
                IcebergGenerics.read(table).useSnapshot(snapshot.snapshotId())))
        .containsExactlyInAnyOrderElementsOf(source.rows(position));
  }
}
