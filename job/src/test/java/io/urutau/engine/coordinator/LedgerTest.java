package io.urutau.engine.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Report;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.plan.WriteMode;
import io.urutau.row.TableSchema;
import io.urutau.sink.StoredTable;
import io.urutau.source.Position;
import io.urutau.source.SourceTable;
import io.urutau.state.Contents;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private record Offset(long value) implements Position {
    static Position parse(String token) {
      return new Offset(Long.parseLong(token));
    }

    @Override
    public boolean covers(Position other) {
      return value >= ((Offset) other).value;
    }

    @Override
    public Position latest(Position other) {
      return covers(other) ? this : other;
    }

    @Override
    public Position earliest(Position other) {
      return covers(other) ? other : this;
    }

    @Override
    public String label() {
      return Long.toString(value);
    }
  }

  @Test
  void aCutCountsOnceEveryTableOfItIsCommittedInWhateverOrderThatIsHeard() {
    Ledger ledger = ledger("10", "10");
    ledger.add(commit(0, 1));
    ledger.add(cut(1, "20", 0, 1));
    assertThat(ledger.latest()).isEmpty();

    ledger.add(commit(1, 1));

    assertThat(snapshots(ledger)).isEqualTo("20: [after cut 1, after cut 1]");
  }

  @Test
  void anIdleTableKeepsItsSnapshotWhileThePositionMoves() {
    Ledger ledger = ledger("10", "10");
    ledger.add(cut(1, "20", 0));
    ledger.add(commit(0, 1));
    ledger.add(cut(2, "30"));

    assertThat(snapshots(ledger)).isEqualTo("30: [after cut 1, after cut 0]");
  }

  @Test
  void aPositionThatSomeTableHasNoSnapshotAtIsPassedOver() {
    Ledger ledger = ledger("10", "10");
    ledger.add(cut(1, "20", 0, 1));
    ledger.add(cut(2, "30", 0, 1));
    ledger.add(commit(0, 2));
    ledger.add(commit(1, 1));
    assertThat(ledger.settled()).isEqualTo(1);
    assertThat(ledger.latest()).isEmpty();

    ledger.add(commit(1, 2));

    assertThat(snapshots(ledger)).isEqualTo("30: [after cut 2, after cut 2]");
  }

  @Test
  void nothingIsRecordedUntilTheLogReachesATableThatBeganAhead() {
    Ledger ledger = ledger("10", "25");
    ledger.add(cut(1, "20"));
    assertThat(ledger.latest()).isEmpty();

    ledger.add(cut(2, "25"));

    assertThat(snapshots(ledger)).isEqualTo("25: [after cut 0, after cut 0]");
  }

  private static Ledger ledger(String... starts) {
    List<Epoch.Table> tables = new ArrayList<>();
    for (String start : starts) {
      tables.add(new Epoch.Table(route("t" + tables.size()), stored(0), start, true));
    }
    return new Ledger(new Epoch(1, "author", "10", tables), Offset::parse);
  }

  private static Route route(String table) {
    TableName name = new TableName("lake", table);
    return new Route(name, name, WriteMode.APPEND, List.of(), List.of(), true, 1);
  }

  private static Report.CutMade cut(long number, String position, Integer... tables) {
    return new Report.CutMade(
        1, number, position, Instant.EPOCH, List.of(tables), true, List.of(), false);
  }

  private static Report.Committed commit(int table, long cut) {
    return new Report.Committed(1, table, cut, stored(cut));
  }

  private static StoredTable stored(long cut) {
    SourceTable source =
        new SourceTable(new TableName("public", "t"), new TableSchema(List.of(), List.of()), "");
    Contents shown = new Contents(new StoredPosition("0/1", "0/1"), source, "");
    return new StoredTable(new TableState("p", cut, "author", shown, null), "after cut " + cut);
  }

  private static String snapshots(Ledger ledger) {
    PipelineRecord.Progress progress = ledger.latest().orElseThrow().progress();
    return progress.position().label()
        + ": "
        + progress.tables().values().stream().map(PipelineRecord.Mark::snapshot).toList();
  }
}
