package io.urutau.sink;

import static io.urutau.sink.TestRows.column;
import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.urutau.plan.DeclaredSettings;
import io.urutau.row.Column;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredDeclaration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The tests that every sink must pass. They use only the driver interface. A sink's test class
 * extends this one, and overrides {@link #lacks} if the sink cannot do everything.
 */
public abstract class SinkContract extends SinkLifecycleContract {
  private static final int KEYS = 12;
  private static final TableSchema KEYLESS =
      new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());

  /** Whether readers see none of the rows of a copy until it is published. */
  protected boolean hidesCopies() {
    return true;
  }

  @Test
  void theLogWinsOverACopyThatReadersDoNotSeeUntilItIsPublished() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(List.of(row(9L, "old"))).beginCopy()) {
      run.change(List.of(row(1L, "logged")), List.of(row(2L, null)));
      run.change(List.of(row(1L, TestRows.UNCHANGED)), List.of());
      run.resume()
          .commit(
              run.next(
                  List.of(
                      run.write(List.of(row(1L, "copied"), row(2L, "copied"), row(3L, "copied")))),
                  List.of(),
                  false));
      assertThat(run.scan()).contains(row(9L, "old")).hasSize(hidesCopies() ? 1 : 4);

      run.commit(
          run.next(List.of(), List.of(run.segment(List.of(row(4L, "last")), List.of())), true));
      assertThat(run.scan())
          .containsExactlyInAnyOrder(row(1L, "logged"), row(3L, "copied"), row(4L, "last"));
      assertThat(run.sink.size(run.route).rows()).isEqualTo(3);
    }
  }

  @Test
  void aCopyOrAComparisonThatIsNotPublishedYetCanBeScanned() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    List<List<Object>> source = List.of(row(1L, "copied"), row(2L, "copied"), row(3L, "same"));
    try (SinkHarness run = run(TestRows.ID_AND_TEXT)) {
      assumeTrue(run.sink.scansCopies());
      for (Runnable begin : List.<Runnable>of(run::beginCopy, run::beginRepair)) {
        begin.run();
        run.change(List.of(row(1L, "logged"), row(4L, "brief")), List.of(row(2L, null)));
        run.commit(run.next(List.of(run.write(source)), List.of(), false));
        run.change(List.of(), List.of(row(4L, null)));

        List<List<Object>> staged = run.scanCopy();
        assertThat(staged).containsExactlyInAnyOrder(row(1L, "logged"), row(3L, "same"));

        run.commit(run.next(List.of(), List.of(), true));
        assertThat(run.scan()).containsExactlyInAnyOrderElementsOf(staged);
        run.change(List.of(row(9L, "not in the source")), List.of());
      }
    }
  }

  @Test
  void aRandomHistoryShowsWhatAMapWould() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    Random random = new Random(5);
    Map<Long, String> model = new HashMap<>();
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(List.of())) {
      for (int step = 1; step <= 8; step++) {
        boolean truncate = step % 4 == 3;
        model.keySet().removeIf(key -> truncate);
        List<LogSegment> segments =
            Stream.generate(() -> randomSegment(run, random, model)).limit(1 + step % 3).toList();
        run.commit(
            new TableCommit(
                List.of(),
                truncate,
                segments,
                List.of(),
                run.next(List.of(), segments, false).next()));

        assertThat(run.scan())
            .as("step %d", step)
            .containsExactlyInAnyOrderElementsOf(
                model.entrySet().stream()
                    .map(entry -> row(entry.getKey(), entry.getValue()))
                    .toList());
      }
    }
  }

  @Test
  void aRowWhoseKeyChangedTakesItsUntouchedValuesFromItsOldKey() {
    needs(Ability.KEYED_TABLES, Ability.SCAN, Ability.MOVED_ROWS);
    Column id = column(1, "id", Kind.LONG);
    Object same = TestRows.UNCHANGED;
    try (SinkHarness run =
        run(TestRows.schema(id, column(2, "v", Kind.STRING), column(3, "n", Kind.INT)))
            .copy(List.of(row(1L, "a", 1), row(2L, "b", 2), row(3L, "c", 3)))) {
      LogSegment swap =
          run.segment(
              List.of(row(3L, "new", 0), row(5L, "e", 5)),
              List.of(),
              Map.of(
                  row(1L, null, null), row(2L, same, 10),
                  row(2L, null, null), row(1L, same, same),
                  row(3L, null, null), row(4L, same, 30)));
      run.schema = TestRows.schema(id, column(2, "text", Kind.STRING), column(3, "n", Kind.LONG));
      LogSegment onward =
          run.segment(
              List.of(row(1L, same, 20L)),
              List.of(row(5L, null, null)),
              Map.of(
                  row(4L, null, null), row(6L, same, same),
                  row(5L, null, null), row(4L, same, 50L)));
      TableCommit commit = run.next(List.of(), List.of(swap, onward), false);
      try (TableCommitter unheard = run.sink.openCommitter(run.route, run.state())) {
        assertThat(unheard.completesMovedRows()).isTrue();
        unheard.commit(commit);
      }
      run.commit(commit);
      assertThat(run.scan())
          .containsExactlyInAnyOrder(
              row(1L, "b", 20L),
              row(2L, "a", 10L),
              row(3L, "new", 0L),
              row(4L, "e", 50L),
              row(6L, "c", 30L));

      List<Object> gone = row(5L, null, null);
      LogSegment lost = run.segment(List.of(), List.of(gone), Map.of(gone, row(7L, same, 0L)));
      SinkHarness.failure(
          SinkCodes.ROW_MISSING, () -> run.commit(run.next(List.of(), List.of(lost), false)));
    }
  }

  @Test
  void aCommitThatIsMadeTwiceAppendsOnceAndEqualRowsAllCount() {
    List<List<Object>> twins = List.of(row(1L, "a"), row(1L, "a"));
    try (SinkHarness run = run(KEYLESS).beginCopy()) {
      run.commit(run.next(List.of(run.write(twins), run.write(twins)), List.of(), true));
      TableCommit commit =
          run.next(
              List.of(),
              List.of(run.segment(twins, List.of()), run.segment(twins, List.of())),
              false);
      try (TableCommitter unheard = run.sink.openCommitter(run.route, run.state())) {
        unheard.commit(commit);
      }
      run.commit(commit);

      assertHolds(run, Collections.nCopies(8, row(1L, "a")));
    }
  }

  @Test
  void anOlderRunAndAnotherPipelineAreRefused() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    try (SinkHarness old = run(TestRows.ID_AND_TEXT).copy(List.of());
        SinkHarness next = run(TestRows.ID_AND_TEXT);
        Sink other = SinkHarness.open("other", plan(), folder)) {
      TableCommit late =
          old.next(List.of(), List.of(old.segment(List.of(row(1L, "late")), List.of())), false);
      next.resume().change(List.of(row(2L, "new")), List.of());

      SinkHarness.failure(SinkCodes.MOVED, () -> old.commit(late));
      SinkHarness.failure(SinkCodes.OTHER_PIPELINE, () -> other.find(old.route));
      assertThat(next.scan()).containsExactly(row(2L, "new"));
    }
  }

  @Test
  void anUntouchedValueOfAMissingRowCallsForACopyThatCanBegin() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(List.of(row(1L, "a")))) {
      run.change(List.of(), List.of(row(1L, null)));
      SinkHarness.failure(
          SinkCodes.ROW_MISSING, () -> run.change(List.of(row(1L, TestRows.UNCHANGED)), List.of()));

      assertThat(run.look().copy(List.of(row(1L, "b"))).scan()).containsExactly(row(1L, "b"));
    }
  }

  @Test
  void anAppendTableTooRefusesAnOlderRunAndAnotherPipeline() {
    try (SinkHarness old = run(KEYLESS).copy(List.of());
        SinkHarness next = run(KEYLESS);
        Sink other = SinkHarness.open("other", plan(), folder)) {
      TableCommit late =
          old.next(List.of(), List.of(old.segment(List.of(row(1L, "late")), List.of())), false);
      next.resume().change(List.of(row(2L, "new")), List.of());

      SinkHarness.failure(SinkCodes.MOVED, () -> old.commit(late));
      SinkHarness.failure(SinkCodes.OTHER_PIPELINE, () -> other.find(old.route));
      assertHolds(next, List.of(row(2L, "new")));
    }
  }

  @Test
  void aNewCopyReplacesAnAppendTablesRowsAndATruncateEmptiesIt() {
    List<List<Object>> copied = List.of(row(2L, "b"), row(3L, "c"));
    try (SinkHarness run = run(KEYLESS).copy(List.of(row(1L, "a"))).beginCopy()) {
      run.commit(run.next(List.of(run.write(copied)), List.of(), false));
      if (hidesCopies()) {
        assertHolds(run, List.of(row(1L, "a")));
      }

      run.commit(run.next(List.of(), List.of(), true));
      assertHolds(run, copied);

      run.commit(
          new TableCommit(
              List.of(), true, List.of(), List.of(), run.next(List.of(), List.of(), false).next()));
      assertHolds(run, List.of());
    }
  }

  @Test
  void theRecordIsReplacedOnlyByWhoeverKnowsIt() {
    PipelineRecord first = new PipelineRecord(1, "a'\\", List.of(), Instant.EPOCH, null);
    PipelineRecord second = new PipelineRecord(2, "b", List.of(), Instant.EPOCH, null);
    try (Sink sink = SinkHarness.open("orders", plan(), folder)) {
      assertThat(sink.record()).isEmpty();
      sink.replaceRecord(null, first);
      SinkHarness.failure(SinkCodes.MOVED, () -> sink.replaceRecord(null, second));
      sink.replaceRecord(first, second);
      sink.replaceRecord(first, second);
      assertThat(sink.record()).contains(second);
    }
  }

  @Test
  void aDeclarationGivesTheOneThatItReplaces() {
    needs(Ability.KEYED_TABLES, Ability.DECLARATIONS);
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(List.of())) {
      StoredDeclaration next = new StoredDeclaration(Instant.EPOCH, "b", Map.of("workers", "2"));
      assertThat(run.sink.declare(run.route, next).orElseThrow().settings())
          .isEqualTo(DeclaredSettings.of(run.route));
      assertThat(run.sink.declare(run.route, next)).contains(next);
      run.change(List.of(row(1L, "a")), List.of());
    }
  }

  private void assertHolds(SinkHarness run, List<List<Object>> rows) {
    assertThat(run.sink.size(run.route).rows()).isEqualTo(rows.size());
    if (!lacks().contains(Ability.SCAN)) {
      assertThat(run.scan()).containsExactlyInAnyOrderElementsOf(rows);
    }
  }

  private static LogSegment randomSegment(SinkHarness run, Random random, Map<Long, String> model) {
    List<List<Object>> upserted = new ArrayList<>();
    List<List<Object>> deleted = new ArrayList<>();
    for (long key : random.longs(6, 0, KEYS).distinct().toArray()) {
      int kind = random.nextInt(4);
      if (kind == 0) {
        model.remove(key);
        deleted.add(row(key, null));
      } else if (kind == 1 && model.containsKey(key)) {
        upserted.add(row(key, TestRows.UNCHANGED));
      } else {
        model.put(key, "v" + random.nextInt());
        upserted.add(row(key, model.get(key)));
      }
    }
    return run.segment(upserted, deleted);
  }
}
