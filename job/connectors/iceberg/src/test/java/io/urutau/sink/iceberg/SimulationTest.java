package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the {@link Simulation} and the {@link SimulationOfTables} with many seeds. {@code
 * -Dsimulation.seed=N} replays one schedule, and {@code -Dsimulation.schedules=N} runs that many,
 * starting at the seed.
 */
class SimulationTest {
  @TempDir Path folder;

  static LongStream seeds() {
    return seedsUpTo(200);
  }

  static LongStream fewerSeeds() {
    return seedsUpTo(40);
  }

  private static LongStream seedsUpTo(int count) {
    long first = Long.getLong("simulation.seed", 0);
    int usual = System.getProperty("simulation.seed") == null ? count : 1;
    return LongStream.range(first, first + Integer.getInteger("simulation.schedules", usual));
  }

  @ParameterizedTest(name = "-Dsimulation.seed={0}")
  @MethodSource("seeds")
  void everySnapshotEqualsTheSourceAtItsPosition(long seed) throws IOException {
    assertThat(Simulation.run(seed, folder)).anyMatch(step -> step.startsWith("checking"));
  }

  @ParameterizedTest(name = "-Dsimulation.seed={0}")
  @MethodSource("fewerSeeds")
  void tablesThatFailPauseOrAreAddedLoseNothing(long seed) throws IOException {
    assertThat(SimulationOfTables.run(seed, folder)).anyMatch(step -> step.startsWith("checking"));
  }

  /** With these seeds, a fault hits a compaction of several files or partitions. */
  @ParameterizedTest
  @ValueSource(longs = {13, 26, 33, 125})
  void aSeedGivesTheSameStepsAgain(long seed, @TempDir Path other) throws IOException {
    List<String> first = Simulation.run(seed, folder);

    assertThat(Simulation.run(seed, other)).isEqualTo(first);
  }
}
