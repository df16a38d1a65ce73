package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.lake.ReservedNames;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import io.urutau.testing.Unchecked;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Keeps a busy table's metadata under a limit. Time passes by moving the snapshots into the past.
 */
class IcebergThinningTest {
  private static final long LIMIT = 64 << 10;
  private static final Duration STEP = Duration.ofMinutes(10);

  @TempDir Path folder;
  private SinkPlan plan;
  private SinkHarness run;
  private ExternalIcebergClient otherTool;

  /** The table as a query found it after each commit. */
  private final List<Table> queries = new ArrayList<>();

  @BeforeEach
  void open() {
    plan = IcebergTestPlans.sqlite(folder, 2);
    run = IcebergTestPlans.run(IcebergTestPlans.withMaxMetadataSize(plan, LIMIT), folder);
    otherTool = new ExternalIcebergClient(plan);
  }

  @AfterEach
  void close() {
    run.close();
    otherTool.close();
  }

  @Test
  void anHourlySnapshotStaysAndNoQueryLosesItsFilesWithinMaxAge() {
    run.copy(rows(0));
    for (int commit = 1; commit <= 72; commit++) {
      commit(commit);
      assertThat(metadataSize()).isLessThan(LIMIT);
      if (commit % 10 == 0) {
        MaintenanceHarness.compact(run);
      }
    }
    Table table = otherTool.table();
    assertThat(table.refs()).containsOnlyKeys("main");
    assertHourly(table, Duration.ofHours(12));
    List<Long> ancestors = SnapshotUtil.currentAncestorIds(table);
    assertThat(table.snapshots())
        .filteredOn(snapshot -> !ancestors.contains(snapshot.snapshotId()))
        .as("those whose files an older Iceberg's expiry would delete")
        .isNotEmpty()
        .noneMatch(snapshot -> snapshot.summary().containsKey("added-data-files"));

    MaintenanceHarness.cleanUp(otherTool, IcebergTestPlans.TARGET);
    assertQueriesStillRun(1);
    expire(Duration.ofHours(6));
    assertQueriesStillRun(72 - 36);
    assertHourly(otherTool.table(), Duration.ofHours(6));
    assertThatThrownBy(() -> ExternalIcebergClient.rows(queries.get(20)))
        .isInstanceOf(NotFoundException.class);
    assertNothingIsLeftAfterExpiry();
  }

  @Test
  void aLongHistoryWithoutMarkersIsBroughtUnderTheLimitAndHasATagUntilItExpires() {
    try (SinkHarness unlimited = IcebergTestPlans.run(plan, folder).copy(rows(0))) {
      for (int commit = 1; commit <= 70; commit++) {
        unlimited.change(rows(commit), List.of());
        queries.add(otherTool.table());
      }
    }
    shift(sequence -> STEP.multipliedBy(71 - sequence));
    assertThat(metadataSize()).isGreaterThan(LIMIT);

    expire(MaintenanceHarness.WEEK);

    assertThat(metadataSize()).isLessThan(LIMIT);
    assertThat(otherTool.table().refs()).containsOnlyKeys("main", ReservedNames.HISTORY_TAG);
    assertHourly(otherTool.table(), Duration.ofHours(11));
    assertQueriesStillRun(1);
    run.resume().change(rows(71), List.of());
    assertNothingIsLeftAfterExpiry();
  }

  @Test
  void aTaggedSnapshotStaysAndIsStillProtectedWhenItsTagIsDropped() {
    long tagged = Long.parseLong(run.copy(rows(0)).change(rows(1), List.of()).snapshot());
    otherTool.table().manageSnapshots().createTag("audit", tagged).commit();
    IntStream.range(2, 60).forEach(commit -> run.change(rows(commit), List.of()));
    Table table = otherTool.table();
    assertThat(SnapshotUtil.currentAncestorIds(table)).doesNotContain(tagged);
    assertThat(ExternalIcebergClient.rows(IcebergGenerics.read(table).useSnapshot(tagged)))
        .isEqualTo(rows(1));

    table.manageSnapshots().removeTag("audit").commit();

    assertThat(otherTool.table().snapshot(ReservedNames.HISTORY_TAG).snapshotId())
        .isEqualTo(tagged);
    assertNothingIsLeftAfterExpiry();
  }

  @Test
  void anotherToolsTaggedSnapshotDoesNotShortenTheLifeOfTheFilesAfterIt() {
    run.copy(rows(0)).change(rows(0), List.of());
    otherTool.compact();
    long compaction = otherTool.table().currentSnapshot().snapshotId();
    otherTool.table().manageSnapshots().createTag("audit", compaction).commit();
    for (int commit = 1; commit <= 60; commit++) {
      run.change(rows(commit), List.of());
      queries.add(otherTool.table());
    }
    assertThat(SnapshotUtil.currentAncestorIds(otherTool.table())).doesNotContain(compaction);

    expire(MaintenanceHarness.WEEK);

    assertQueriesStillRun(1);
  }

  @Test
  void anotherWritersEarlierSnapshotsAreKeptHourByHour() {
    run.copy(rows(0));
    IntStream.range(0, 4).forEach(unused -> otherTool.table().newFastAppend().commit());
    List<Long> foreign = SnapshotUtil.currentAncestorIds(otherTool.table()).subList(0, 4);
    shift(sequence -> Duration.ofDays(10 - sequence));
    IntStream.range(1, 60).forEach(commit -> run.change(rows(commit), List.of()));

    assertThat(SnapshotUtil.currentAncestorIds(otherTool.table()))
        .doesNotContainAnyElementsOf(foreign);
    assertThat(otherTool.table().snapshots()).map(Snapshot::snapshotId).containsAll(foreign);
    assertNothingIsLeftAfterExpiry();
  }

  @Test
  void aLongCopyIsThinnedAndLosesNoChunk() {
    run.copy(rows(0)).beginCopy();
    List<List<Object>> rows =
        LongStream.range(0, 70).mapToObj(id -> TestRows.row(id, "copied")).toList();
    rows.forEach(row -> run.commit(run.next(List.of(run.write(List.of(row))), List.of(), false)));
    assertThat(metadataSize()).isLessThan(LIMIT);
    assertThat(otherTool.rows()).isEqualTo(rows(0));

    run.resume().commit(run.next(List.of(), List.of(), true));

    assertNothingIsLeftAfterExpiry();
    assertThat(otherTool.rows()).containsExactlyInAnyOrderElementsOf(rows);
  }

  private static List<List<Object>> rows(int commit) {
    return List.of(TestRows.row(1L, "commit " + commit));
  }

  private void commit(int commit) {
    shift(sequence -> STEP);
    run.change(rows(commit), List.of());
    queries.add(otherTool.table());
  }

  /** Moves each snapshot into the past, by a time that depends on its sequence number. */
  private void shift(LongFunction<Duration> by) {
    TableOperations table = otherTool.table().operations();
    TableMetadata base = table.current();
    JsonNode json =
        Unchecked.call(() -> new ObjectMapper().readTree(TableMetadataParser.toJson(base)));
    for (String list : List.of("snapshots", "snapshot-log")) {
      for (JsonNode entry : json.get(list)) {
        long sequence = base.snapshot(entry.get("snapshot-id").asLong()).sequenceNumber();
        ((ObjectNode) entry)
            .put(
                "timestamp-ms",
                entry.get("timestamp-ms").asLong() - Math.max(0, by.apply(sequence).toMillis()));
      }
    }
    table.commit(base, TableMetadataParser.fromJson(json.toString()));
  }

  private long metadataSize() {
    return new File(otherTool.table().operations().current().metadataFileLocation()).length();
  }

  private void expire(Duration maxAge) {
    MaintenanceHarness.runTask(
        run, new MaintenanceTask.Expiry(MaintenanceHarness.WEEK, 1, maxAge, false));
  }

  private static void assertHourly(Table table, Duration window) {
    long next = System.currentTimeMillis() - window.toMillis();
    for (Snapshot snapshot : table.snapshots()) {
      assertThat(Duration.ofMillis(snapshot.timestampMillis() - next))
          .isLessThan(Duration.ofMinutes(100));
      next = snapshot.timestampMillis();
      String position = snapshot.summary().get(ReservedNames.POSITION);
      if (position != null) {
        assertThat(
                ExternalIcebergClient.rows(
                    IcebergGenerics.read(table).useSnapshot(snapshot.snapshotId())))
            .isEqualTo(rows(Integer.parseInt(position.substring(2)) - 2));
      }
    }
  }

  private void assertQueriesStillRun(int firstCommit) {
    for (int commit = firstCommit; commit <= queries.size(); commit += 6) {
      assertThat(ExternalIcebergClient.rows(queries.get(commit - 1))).isEqualTo(rows(commit));
    }
  }

  private void assertNothingIsLeftAfterExpiry() {
    MaintenanceHarness.expire(run, 1);
    Table table = otherTool.table();
    assertThat(table.snapshots()).hasSize(1);
    assertThat(table.refs()).containsOnlyKeys("main");
    assertThat(table.properties().keySet())
        .noneMatch(name -> name.startsWith(ReservedNames.THINNED));
    MaintenanceHarness.assertNoFileIsMissingOrLeft(table);
  }
}
