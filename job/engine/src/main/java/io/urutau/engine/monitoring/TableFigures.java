package io.urutau.engine.monitoring;

import io.urutau.engine.monitoring.RunStatusView.TableView;
import io.urutau.state.TablePhase;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Sums up the status of all tables, for the status of the whole run. */
record TableFigures(List<TableView> tables) {
  boolean anyCopying() {
    return tables.stream().anyMatch(table -> table.snapshotProgress() < 1);
  }

  /** Leaves out the tables whose lag says nothing of how well the pipeline keeps up. */
  double lagSeconds() {
    return tables.stream()
        .filter(
            table ->
                table.state() == null
                    || table.isIn(TablePhase.STREAMING)
                    || table.isIn(TablePhase.CATCHING_UP))
        .mapToDouble(table -> Objects.requireNonNullElse(table.lagS(), 0.0))
        .max()
        .orElse(0);
  }

  double rowsRate() {
    return Math.round(tables.stream().mapToDouble(TableView::rowsRate).sum() * 10) / 10.0;
  }

  long commitLatencyMillis() {
    return tables.stream()
        .filter(table -> table.rowsRate() > 0)
        .mapToLong(TableView::commitLatencyMs)
        .max()
        .orElse(0);
  }

  /** The tables hold parts of the same log, so their sizes do not add up. */
  long heldLogBytes() {
    return tables.stream().mapToLong(TableView::heldLogBytes).max().orElse(0);
  }

  Map<String, Long> countByState() {
    Map<String, Long> counts = new TreeMap<>();
    for (TableView table : tables) {
      if (table.state() != null) {
        counts.merge(table.state(), 1L, Long::sum);
      }
    }
    return counts;
  }

  List<String> namesIn(TablePhase phase, int limit) {
    return tables.stream()
        .filter(table -> table.isIn(phase))
        .limit(limit)
        .map(TableView::target)
        .toList();
  }
}
