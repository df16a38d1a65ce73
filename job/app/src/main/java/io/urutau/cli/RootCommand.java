package io.urutau.cli;

import io.urutau.config.SpecException;
import io.urutau.engine.EngineCodes;
import io.urutau.error.LogLevel;
import io.urutau.logging.Log;
import io.urutau.logging.LogContext;
import io.urutau.logging.LogEntry;
import io.urutau.logging.LogEntryFormats;
import io.urutau.logging.LogSettings;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.Serializable;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The top of the command line. It lists the commands and their common options, and is the only
 * place that turns a failure into a message and an exit status.
 */
@Command(
    name = "urutau",
    description = "Keeps lake tables equal to the database tables they mirror.",
    subcommands = {
      RunCommand.class,
      InitCommand.class,
      ValidateCommand.class,
      CheckCommand.class,
      StatusCommand.class,
      VerifyCommand.class,
      ResyncCommand.class,
      PauseRetryCommands.PauseCommand.class,
      PauseRetryCommands.UnpauseCommand.class,
      PauseRetryCommands.RetryCommand.class,
      MaintainCommand.class,
      SuspendResumeCommands.SuspendCommand.class,
      SuspendResumeCommands.ResumeCommand.class,
      MoveCommand.class,
      ReleaseCommand.class,
      ExplainCommand.class,
      SchemaCommand.class,
      RenderCommand.class,
      DemoCommand.class,
      VersionCommand.class
    })
final class RootCommand {
  private static final Log LOG = Log.of(RootCommand.class);
  private static final Pattern CODED = Pattern.compile("code=URU\\d{4} .*");
  private static final Pattern LOGIN = Pattern.compile("://.*@[^\\s']*");

  private final FlinkHost host;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--log-level",
      paramLabel = "LEVEL",
      scope = ScopeType.INHERIT,
      description = "debug, info (default), warn or error.")
  LogLevel logLevel = LogLevel.INFO;

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      scope = ScopeType.INHERIT,
      description = "text (default), or json for one JSON object per line.")
  LogSettings.LogFormat logFormat = LogSettings.LogFormat.TEXT;

  @Option(
      names = "--plugin",
      paramLabel = "JAR",
      scope = ScopeType.INHERIT,
      description = "A jar that adds a source or a sink. May be repeated.")
  List<Path> plugins = new ArrayList<>();

  @Option(
      names = "--sdk",
      paramLabel = "JAR",
      scope = ScopeType.INHERIT,
      description = "Under flink run: a jar from lib/sdk that the spec needs. May be repeated.")
  List<Path> sdks = new ArrayList<>();

  private RootCommand(FlinkHost host) {
    this.host = host;
  }

  static int execute(FlinkHost host, String... arguments) {
    return execute(host, writer(System.out), writer(System.err), arguments);
  }

  /**
   * Runs a command. Returns 0 for success, 1 for a failure, 2 for a bad spec or bad usage, or a
   * status of the command's own, such as 3 from {@code verify}.
   */
  static int execute(FlinkHost host, PrintWriter out, PrintWriter err, String... arguments) {
    RootCommand root = new RootCommand(host);
    CommandLine commands = new CommandLine(root);
    return commands
        .setOut(out)
        .setErr(err)
        .setParameterExceptionHandler((usageError, words) -> reportUsageError(usageError))
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setExecutionStrategy(root::run)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> root.reportFailure(failure, command))
        .execute(withCommand(commands, arguments));
  }

  static PrintWriter writer(PrintStream stream) {
    return new PrintWriter(stream, true, Charset.defaultCharset());
  }

  FlinkHost host() {
    return host;
  }

  /**
   * Moves the command to the front of the arguments. If they name no command, it is {@code run}.
   */
  private static String[] withCommand(CommandLine commands, String[] arguments) {
    boolean named =
        arguments.length > 0
            && (!arguments[0].startsWith("-") || List.of("-h", "--help").contains(arguments[0]));
    if (named) {
      return arguments;
    }
    List<String> words = new ArrayList<>(List.of(arguments));
    String command =
        words.stream().filter(commands.getSubcommands()::containsKey).findFirst().orElse("run");
    words.remove(command);
    words.add(0, command);
    return words.toArray(String[]::new);
  }

  private int run(ParseResult parsed) {
    LogSettings logSettings = new LogSettings(logLevel, logFormat);
    host.prepareLog(logSettings);
    LogContext.useInProcess(logSettings);
    SdkLoader.install(sdks, parsed.commandSpec().commandLine());
    PluginLoader.install(plugins, parsed.commandSpec().commandLine());
    host.shipJars(Stream.concat(sdks.stream(), plugins.stream()).toList());

    return new RunLast().execute(parsed);
  }

  /**
   * Prints a usage error. Its message may quote a URI from the arguments, so any login is masked.
   */
  private static int reportUsageError(ParameterException usageError) {
    CommandLine command = usageError.getCommandLine();
    PrintWriter err = command.getErr();
    err.println(LOGIN.matcher(String.valueOf(usageError.getMessage())).replaceAll("://***"));
    UnmatchedArgumentException.printSuggestions(usageError, err);
    err.printf("See `%s --help`.%n", command.getCommandSpec().qualifiedName());
    return ExitCode.USAGE;
  }

  private int reportFailure(Exception failure, CommandLine command) {
    if (failure instanceof SpecException bad) {
      bad.problems().forEach(command.getErr()::println);
      return ExitCode.USAGE;
    }
    String line = codedLine(failure);
    if (logFormat == LogSettings.LogFormat.JSON) {
      LOG.debug("the command failed", failure);
      Map<String, Serializable> fields =
          Map.of("code", line.substring("code=".length(), line.indexOf(' ')));
      command
          .getErr()
          .println(
              LogEntryFormats.asLog(
                  new LogEntry(Instant.now(), LogLevel.ERROR, null, null, line, fields)));
    } else {
      if (logLevel == LogLevel.DEBUG) {
        failure.printStackTrace(command.getErr());
      }
      command.getErr().println("error: " + line);
    }
    return ExitCode.SOFTWARE;
  }

  /**
   * Finds the coded line among a failure's causes. This searches their text, since an exception
   * that comes from the job has lost its class in Flink's wrappers.
   */
  static String codedLine(Throwable failure) {
    Throwable deepest = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      Matcher coded = CODED.matcher(String.valueOf(cause.getMessage()));
      if (coded.find()) {
        return coded.group();
      }
      deepest = cause;
    }
    return EngineCodes.UNEXPECTED.line(deepest);
  }
}
