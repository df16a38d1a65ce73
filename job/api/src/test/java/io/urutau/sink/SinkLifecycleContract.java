package io.urutau.sink;

import static io.urutau.sink.TestRows.ID_AND_TEXT;
import static io.urutau.sink.TestRows.column;
import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.state.PipelineRecord;
import io.urutau.state.PipelineRecord.RecordedTable;
import io.urutau.state.StoredPosition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The part of {@link SinkContract} that covers tables that come, go and change on their own. */
public abstract class SinkLifecycleContract extends SinkSchemaContract {
  private static final Instant NOON = Instant.parse("2026-01-01T12:00:00Z");

  /** Drops a target as a user would. Returns false if the test has no way to do that. */
  protected boolean dropTarget(TableName target) {
    return false;
  }

  @Test
  void aDroppedSourceIsNotedUntilItReturns() {
    needs(Ability.KEYED_TABLES, Ability.SCAN, Ability.SOURCE_DROPPED);
    try (SinkHarness run = run(ID_AND_TEXT).copy(List.of(row(1L, "kept")))) {
      for (Runnable comeBack : List.<Runnable>of(run::resume, run::beginCopy)) {
        run.sink.markSourceDropped(run.route, NOON);
        run.sink.markSourceDropped(run.route, NOON.plusSeconds(60));
        assertThat(stored(run).sourceDropped()).isEqualTo(NOON);
        assertThat(stored(run).state()).isEqualTo(run.state());
        assertThat(run.scan()).containsExactly(row(1L, "kept"));
        comeBack.run();
        assertThat(stored(run).sourceDropped()).isNull();
      }
    }
  }

  @Test
  void aRenamedTargetKeepsItsRowsAndStateAndFreesItsName() {
    needs(Ability.KEYED_TABLES, Ability.SCAN, Ability.RENAME);
    try (SinkHarness old = run(ID_AND_TEXT).copy(List.of(row(1L, "one"), row(2L, "two")));
        SinkHarness renamed = run(ID_AND_TEXT, "renamed");
        SinkHarness successor = run(ID_AND_TEXT)) {
      TableCommit late =
          old.next(List.of(), List.of(old.segment(List.of(row(9L, "late")), List.of())), false);
      assertThat(renamed.sink.rename(old.route, renamed.route)).isTrue();

      assertThat(old.sink.find(old.route)).isEqualTo(new TargetLookup.Absent());
      assertThatThrownBy(() -> old.commit(late)).isInstanceOf(UrutauException.class);
      assertThat(renamed.resume().state()).isEqualTo(old.state());
      renamed.change(List.of(row(3L, "three")), List.of(row(1L, null)));
      successor.copy(List.of(row(7L, "new")));
      assertThat(renamed.scan()).containsExactlyInAnyOrder(row(2L, "two"), row(3L, "three"));

      assertThat(renamed.sink.rename(renamed.route, successor.route)).isFalse();
      assertThat(successor.scan()).containsExactly(row(7L, "new"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"first copy", "new copy", "repair", "append"})
  void aCopyGoesOnWhenColumnsAreAdded(String kind) {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    List<Integer> key = kind.equals("append") ? List.of() : List.of(0);
    TableSchema narrow = new TableSchema(ID_AND_TEXT.columns(), key);
    TableSchema wider =
        new TableSchema(
            List.of(
                column(1, "id", Kind.LONG),
                column(3, "n", Kind.INT),
                column(2, "text", Kind.STRING)),
            key);
    TableSchema widest =
        new TableSchema(
            List.of(
                column(1, "id", Kind.LONG),
                column(3, "n", Kind.INT),
                column(2, "text", Kind.STRING),
                column(4, "last", Kind.LONG)),
            key);
    try (SinkHarness run = run(narrow)) {
      assumeTrue(run.sink.addsColumnsToCopies());
      switch (kind) {
        case "new copy" -> run.copy(List.of(row(9L, "old"))).beginCopy();
        case "repair" -> run.copy(List.of(row(9L, "old"), row(1L, "chunk"))).beginRepair();
        default -> run.beginCopy();
      }
      run.commit(run.next(List.of(run.write(List.of(row(1L, "chunk")))), List.of(), false));
      run.change(List.of(row(2L, "logged")), List.of());
      LogSegment before = run.segment(List.of(row(3L, "before")), List.of());
      run.schema = wider;
      run.commit(
          run.next(
              List.of(),
              List.of(before, run.segment(List.of(row(4L, 4, "after")), List.of())),
              false));

      run.resume().schema = narrow;
      byte[] narrowChunk = run.write(List.of(row(5L, "narrow")));
      run.schema = wider;
      byte[] wideChunk = run.write(List.of(row(6L, 6, "wide")));
      run.schema = widest;
      run.commit(
          run.next(
              List.of(narrowChunk, wideChunk),
              List.of(run.segment(List.of(row(7L, 7, "last", 7L)), List.of())),
              true));
      run.change(List.of(row(8L, 8, "published", 8L)), List.of());

      assertThat(run.resume().scan())
          .containsExactlyInAnyOrder(
              row(1L, null, "chunk", null),
              row(2L, null, "logged", null),
              row(3L, null, "before", null),
              row(4L, 4, "after", null),
              row(5L, null, "narrow", null),
              row(6L, 6, "wide", null),
              row(7L, 7, "last", 7L),
              row(8L, 8, "published", 8L));
    }
  }

  @Test
  void aRunThatStartedBeforeAColumnWasDroppedOnlyLearnsThatTheTableHasMoved() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    TableSchema withNote =
        TestRows.schema(
            column(1, "id", Kind.LONG),
            column(2, "text", Kind.STRING),
            column(3, "note", Kind.STRING));
    try (SinkHarness ahead = run(ID_AND_TEXT).copy(List.of());
        SinkHarness behind = run(withNote)) {
      ahead.schema = withNote;
      ahead.change(List.of(row(1L, "one", "noted")), List.of());
      behind.look();
      ahead.schema = ID_AND_TEXT;
      ahead.change(List.of(row(2L, "two")), List.of());

      SinkHarness.failure(
          SinkCodes.MOVED, () -> behind.change(List.of(row(3L, "three", "noted")), List.of()));
      assertThat(ahead.scan()).containsExactlyInAnyOrder(row(1L, "one"), row(2L, "two"));
    }
  }

  @Test
  void aDroppedTargetFailsAloneAndCanBeCopiedAgain() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    try (SinkHarness run = run(ID_AND_TEXT, "dropped").copy(List.of(row(1L, "lost")));
        SinkHarness other = run(ID_AND_TEXT).copy(List.of())) {
      run.change(List.of(row(2L, "lost")), List.of());
      assumeTrue(dropTarget(run.route.target()));
      assertThatThrownBy(() -> run.change(List.of(row(3L, "refused")), List.of()))
          .isInstanceOfSatisfying(
              UrutauException.class,
              error -> assertThat(error.concernsPipeline()).as(error.getMessage()).isFalse());

      TableRoute dropped = run.route;
      run.route = other.route;
      run.resume().change(List.of(row(4L, "other")), List.of());
      assertThat(other.scan()).containsExactly(row(4L, "other"));
      run.route = dropped;
      assertThat(run.look().copy(List.of(row(5L, "again"))).scan())
          .containsExactly(row(5L, "again"));
    }
  }

  @Test
  void aRecordOfManyTablesComesBackAsItWentWhileTablesChangeComeAndGo() {
    Random random = new Random(3);
    Map<String, RecordedTable> tables = new TreeMap<>();
    PipelineRecord stored = null;
    try (SinkHarness one = run(ID_AND_TEXT);
        SinkHarness two = run(ID_AND_TEXT)) {
      for (int changes : List.of(200, 0, 0, 3, 100, 0, 5, 100, 0, 0, -1, 200, 0)) {
        if (changes < 0) {
          tables.clear();
        }
        for (int change = 0; change < changes; change++) {
          tables.remove("lake.t" + random.nextInt(300));
          tables.put("lake.t" + random.nextInt(300), recordedTable(random.nextInt(1000)));
        }
        PipelineRecord before = stored;
        PipelineRecord next = following(before, "run", tables);
        Sink writer = (random.nextBoolean() ? one : two).sink;
        writer.replaceRecord(before, next);
        writer.replaceRecord(before, next);
        SinkHarness.failure(
            SinkCodes.MOVED,
            () -> one.sink.replaceRecord(before, following(before, "rival", tables)));
        assertThat(List.of(one.sink.record(), two.sink.record()))
            .allSatisfy(found -> assertThat(found).contains(next));
        stored = next;
      }
    }
  }

  /** Returns a table of the record that has made this many commits. */
  public static RecordedTable recordedTable(long commits) {
    return new RecordedTable(
        commits,
        "snapshot " + commits,
        new DiscoveredTable(new TableName("shop", "t"), List.of("id")));
  }

  /** Returns the record after {@code before}, which may be null. */
  public static PipelineRecord following(
      PipelineRecord before, String owner, Map<String, RecordedTable> tables) {
    long sequence = before == null ? 1 : before.sequence() + 1;
    return new PipelineRecord(
        sequence,
        owner,
        List.of(),
        NOON.plusSeconds(sequence),
        new PipelineRecord.RecordedProgress(
            new StoredPosition("token", "0/" + sequence), NOON, Map.copyOf(tables)));
  }

  private static StoredTable stored(SinkHarness run) {
    return SinkHarness.inspect(run.sink, run.route).orElseThrow();
  }
}
