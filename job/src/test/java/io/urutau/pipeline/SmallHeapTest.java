package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.cli.Embedded;
import io.urutau.testing.ChildProcess;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs in a process of their own, whose heap is smaller than a row. */
class SmallHeapTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aRowLargerThanTheHeapIsNamedByTheLogAndByACopy(Engine engine) {
    try (Mirror mirror = new Mirror(engine, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, doc %s)"
              .formatted(engine == Engine.MYSQL ? "longtext" : "text"));
      if (engine == Engine.MYSQL) {
        mirror.source.executeAsAdmin("SET GLOBAL max_allowed_packet = 268435456");
      }
      mirror.table("t", "primaryKey: [id]").catchUp();
      mirror.source.executeAsAdmin(
          "INSERT INTO t VALUES (6, 'small'), (7, repeat(repeat('x', 1000), 130000))");

      assertRefused(mirror);
      assertRefused(mirror.resync("t"));
      assertThat(mirror.lake().rows("t")).isEmpty();
    }
  }

  private static void assertRefused(Mirror mirror) {
    List<String> options =
        Stream.concat(
                ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                    .filter(option -> option.startsWith("--add-opens")),
                Stream.of("-Xmx128m"))
            .toList();
    ChildProcess run =
        ChildProcess.start(
            "urutau",
            ChildProcess.java(
                options, Embedded.class, "run", "-f", mirror.file(), "--until-caught-up"));
    assertThat(run.awaitExit()).as(run.output()).isEqualTo(1);
    assertThat(run.output())
        .contains(
            "URU0091", ".t has a row of 124 MiB at key (id=7), which needs a heap of 2976 MiB")
        .doesNotContain("reset worker");
  }
}
