package io.urutau.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code urutau status}: prints the {@link PipelineStatus} as a table or as JSON. */
@Command(
    name = "status",
    description = "Show the state of the pipeline and its tables. This reads only the destination.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class StatusCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Override
  public Integer call() throws JsonProcessingException {
    PipelineStatus status = PipelineStatus.read(spec.compile());
    command.commandLine().getOut().println(json ? asJson(status) : asText(status));
    return status.tables().stream().allMatch(table -> table.unreadable() == null) ? 0 : 1;
  }

  static String asText(PipelineStatus status) {
    TextTable table = new TextTable("TABLE", "STATE", "POSITION", "LAG", "ROWS", "FILES");
    List<String> notes = new ArrayList<>();
    if (status.consistentTag() != null) {
      notes.add("the newest tag that all streaming tables have is " + status.consistentTag());
    }
    for (TableStatus row : status.tables()) {
      table.add(
          row.target(),
          row.state() + (row.chunks() == null ? "" : " (" + row.chunks() + " chunks)"),
          Objects.toString(row.position(), "-"),
          row.lagSeconds() == null
              ? "-"
              : HumanUnits.duration(Duration.ofSeconds(row.lagSeconds())),
          Objects.toString(row.rows(), "-"),
          Objects.toString(row.files(), "-"));
      notes.addAll(notes(row));
    }
    for (PipelineStatus.SkippedMatch match : status.skipped()) {
      notes.add(withError(match.source() + ": skipped", match.error()));
    }
    PipelineRecord.RunError ended = status.lastError();
    if (ended != null) {
      String heading = RecordPhrases.runEnded(ended, status.owner());
      notes.add(
          status.tables().stream()
              .filter(row -> ended.error().equals(row.error()))
              .findFirst()
              .map(
                  row ->
                      "%s%n  code=%s, the error of %s above"
                          .formatted(heading, ended.error().code(), row.target()))
              .orElseGet(() -> withError(heading, ended.error())));
    }
    Instant heartbeat = status.heartbeat();
    String owner =
        heartbeat == null
            ? "has not run yet"
            : "is owned by run %s, whose last heartbeat was %s ago"
                .formatted(status.owner(), HumanUnits.since(heartbeat));
    StringBuilder text =
        new StringBuilder("pipeline %s %s%n%n%s".formatted(status.pipeline(), owner, table));
    notes.forEach(note -> text.append("%n%n%s".formatted(note)));
    return text.toString();
  }

  private static List<String> notes(TableStatus row) {
    List<String> notes = new ArrayList<>();
    if (row.since() != null || row.error() != null || row.heldLogBytes() > 0) {
      String phase = RecordPhrases.phase(row.state(), row.since(), row.heldLogBytes());
      boolean past = row.error() != null && !row.state().equals(TablePhase.FAILED.toString());
      notes.add(
          withError(
              row.target() + ": " + phase + (past ? "; its last error was" : ""), row.error()));
    }
    if (row.reason() != null) {
      notes.add(row.target() + ": " + row.reason());
    }
    if (row.unreadable() != null) {
      notes.add(withError(row.target() + ": the target cannot be read", row.unreadable()));
    }
    if (row.suspendedSince() != null) {
      notes.add(SinkCodes.SUSPENDED.line(row.target(), row.suspendedSince()));
    }
    return notes;
  }

  private static String withError(String heading, @Nullable StoredError error) {
    return error == null
        ? heading
        : "%s%n  code=%s %s.%n  Fix: %s"
            .formatted(heading, error.code(), error.message(), error.fix());
  }

  private static String asJson(PipelineStatus status) throws JsonProcessingException {
    return JsonMapper.builder()
        .addModule(new JavaTimeModule())
        .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
        .enable(SerializationFeature.INDENT_OUTPUT)
        .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
        .build()
        .writeValueAsString(status);
  }
}
