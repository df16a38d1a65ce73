package io.urutau.cli;

import io.urutau.connector.InstalledDrivers;
import io.urutau.engine.EngineCodes;
import io.urutau.engine.coordinator.MoveCodes;
import io.urutau.engine.deadletter.DeadLetterCodes;
import io.urutau.engine.enrich.EnrichCodes;
import io.urutau.engine.monitoring.SupervisionCodes;
import io.urutau.engine.polling.PollCodes;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.engine.trial.TrialCodes;
import io.urutau.error.ErrorCode;
import io.urutau.eventlog.EventLogCodes;
import io.urutau.plan.SecretFile;
import io.urutau.row.RowBuilder;
import io.urutau.scratch.ScratchCodes;
import io.urutau.sink.SinkCodes;
import io.urutau.source.SourceCodes;
import io.urutau.storage.StateJson;
import io.urutau.verify.RepairRequester;
import io.urutau.web.WebCodes;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Lists all codes of this build and its plugins, for {@code urutau explain} and docs/codes.md. */
final class CodeCatalog {
  private CodeCatalog() {}

  /** Returns every code, sorted by number. */
  static List<ErrorCode> list() {
    List<ErrorCode> own =
        ErrorCode.declaredIn(
            EngineCodes.class,
            TransformCodes.class,
            DeadLetterCodes.class,
            ScratchCodes.class,
            EnrichCodes.class,
            PollCodes.class,
            TrialCodes.class,
            MoveCodes.class,
            SupervisionCodes.class,
            SourceCodes.class,
            SinkCodes.class,
            StateJson.class,
            SecretFile.class,
            RowBuilder.class,
            RepairRequester.class,
            WebCodes.class,
            EventLogCodes.class,
            CommandCodes.class);
    return Stream.concat(own.stream(), InstalledDrivers.codes())
        .sorted(Comparator.comparingInt(ErrorCode::number))
        .toList();
  }

  /** Describes the code's level, and what a run does when it occurs. */
  static String kind(ErrorCode code) {
    return code.level()
        + "; "
        + switch (code.outcome()) {
          case WARN -> "the run continues";
          case RETRY ->
              code.concernsLogin()
                  ? "a pipeline that has run waits and tries again, and a first start or a command fails"
                  : code.scope() == ErrorCode.Scope.PIPELINE
                      ? "a run waits and tries again, and a command that is starting fails"
                      : "the table waits and tries again, and the other tables go on";
          case STOP ->
              code.scope() == ErrorCode.Scope.PIPELINE
                  ? "the run or the command ends, unless only one table has the error"
                  : "the table fails, and the other tables go on";
        };
  }

  /** Says whom the code concerns. */
  static String scope(ErrorCode code) {
    return switch (code.scope()) {
      case ROW -> "one value, row or message";
      case TABLE -> "one table or topic";
      case PIPELINE -> "the pipeline";
    };
  }

  /** Returns the code's fields, and the two fields that every event of a run also has. */
  static List<String> fields(ErrorCode code) {
    return Stream.concat(code.fields().stream(), Stream.of("worker", "owner")).distinct().toList();
  }
}
