package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs a {@link MigrationStorm} under a wildcard. {@code -Dstorm.seed=N} chooses other statements,
 * {@code -Dstorm.rounds=N} makes the storm longer, and {@code -Dstorm.source=mysql} leaves the
 * other database out.
 */
class MigrationStormTest {
  private static final long SEED = Long.getLong("storm.seed", 1);
  private static final int ROUNDS = Integer.getInteger("storm.rounds", 1);
  private static final int TABLES = 50;
  private static final int BURSTS_WHILE_RUNNING = 30;
  private static final int BURSTS_WHILE_STOPPED = 10;

  /** Spreads the migrations over many commit boundaries, so that some meet a start or a copy. */
  private static final long MILLIS_BETWEEN_BURSTS = 120;

  @TempDir Path folder;

  static Stream<SqlEngine> engines() {
    String only = System.getProperty("storm.source");
    return Stream.of(SqlEngine.values())
        .filter(engine -> only == null || engine.name().equalsIgnoreCase(only));
  }

  /** In each round the job is killed amid the migrations, and some happen while it is down. */
  @ParameterizedTest
  @MethodSource("engines")
  void everyTableEndsUpStreamingAndEqualToItsSource(SqlEngine engine) throws InterruptedException {
    try (TestPipeline mirror = new TestPipeline(engine, folder).commitInterval("1s")) {
      mirror.table("*", "createIfNotExists: true");
      // Only format 3 adds a column with a default in place.
      mirror.sinkKeys.put("formatVersion", 2 + SEED % 2);
      MigrationStorm storm = new MigrationStorm(engine, mirror.source, SEED, TABLES);
      TestJob job = mirror.start();
      try {
        job.awaitThat(() -> assertSettled(mirror, storm));
        for (int round = 0; round < ROUNDS; round++) {
          migrate(storm, BURSTS_WHILE_RUNNING, MILLIS_BETWEEN_BURSTS);
          job.awaitThat(() -> {});
          job.close();
          migrate(storm, BURSTS_WHILE_STOPPED, 0);
          job = mirror.start();
          migrate(storm, BURSTS_WHILE_RUNNING, MILLIS_BETWEEN_BURSTS);
          // A last row in each table shows that each still follows its source.
          storm.touchAll();
          job.awaitThat(() -> assertSettled(mirror, storm));
        }
      } finally {
        job.close();
      }
    }
  }

  private static void migrate(MigrationStorm storm, int bursts, long pauseMillis)
      throws InterruptedException {
    for (int burst = 0; burst < bursts; burst++) {
      storm.migrate();
      storm.write();
      Thread.sleep(pauseMillis);
      storm.write();
    }
  }

  private static void assertSettled(TestPipeline mirror, MigrationStorm storm) {
    PipelineRecord record = mirror.record();
    Map<String, String> troubles = new TreeMap<>();
    record.skipped().forEach((table, error) -> troubles.put(table, error.line()));
    record
        .detached()
        .forEach(
            (target, table) -> {
              if (table.phase() != TablePhase.SOURCE_DROPPED) {
                troubles.put(table.source().name().name(), table.toString());
              }
            });
    assertNone(troubles, storm);
    assertThat(record.progress().tables().keySet())
        .as("the streaming tables with -Dstorm.seed=%d", SEED)
        .containsExactlyInAnyOrderElementsOf(
            storm.tables.stream().map(table -> "lake." + table.name).toList());

    for (MigrationStormTable table : storm.tables) {
      try {
        assertThat(mirror.lake().table(table.name).schema().columns())
            .map(Types.NestedField::name)
            .containsExactlyElementsOf(table.columns.keySet());
        mirror.assertEqual(table.name);
      } catch (AssertionError difference) {
        troubles.put(table.name, difference.getMessage());
      }
    }
    assertNone(troubles, storm);
  }

  private static void assertNone(Map<String, String> troubles, MigrationStorm storm) {
    List<String> stories = new ArrayList<>();
    troubles.forEach(
        (table, trouble) ->
            stories.add("%s: %s%nafter%n%s%n".formatted(table, trouble, storm.historyOf(table))));
    assertThat(stories).as("the tables in trouble with -Dstorm.seed=%d", SEED).isEmpty();
  }
}
