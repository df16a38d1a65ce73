package io.urutau.cli;

import io.urutau.engine.Oversight;
import io.urutau.engine.Run;
import io.urutau.eventlog.EventLog;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(name = "run", description = "Replicate. This is the default command.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class RunCommand implements Callable<Integer> {
  @ParentCommand Urutau root;
  @Spec CommandSpec command;
  @Mixin SpecFile spec;
  @Mixin RunOptions options;
  @Mixin WatchOptions watch;

  @Option(
      names = "--until-caught-up",
      description = "End once all that the source had committed at the start is mirrored.")
  boolean untilCaughtUp;

  @Override
  public Integer call() throws Exception {
    Host host =
        watch.webUi == null
            ? root.host()
            : root.host()
                .withWebUi(watch.webUi)
                .orElseThrow(
                    () ->
                        new ParameterException(
                            command.commandLine(),
                            "--web-ui is for scripts/urutau: a cluster has its own"));
    DashboardLink link = DashboardLink.create();
    Oversight oversight = watch.oversight(link);
    Run run = options.run(spec, untilCaughtUp).with(oversight);
    if (oversight.eventLog() != null) {
      EventLog.check(run, oversight.eventLog());
    }
    host.execute(
        run,
        () -> {
          if (watch.metricsAddress != null) {
            link.showToTerminal(watch.metricsAddress, host.machine());
          }
        });
    return 0;
  }
}
