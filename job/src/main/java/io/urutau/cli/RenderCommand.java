package io.urutau.cli;

import io.urutau.kube.Manifests;
import io.urutau.kube.Rendering;
import io.urutau.spec.SpecCompiler;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "render",
    description =
        "Print the Kubernetes resources for a spec or a CDCPipeline, without credentials.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class RenderCommand implements Runnable {
  @Spec CommandSpec command;
  @Mixin SpecFile spec;

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "The job's image, unless a CDCPipeline names one (default: ${DEFAULT-VALUE}).")
  String image = Manifests.IMAGE;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "The namespace (default: that of a CDCPipeline, or none).")
  @Nullable String namespace;

  @Override
  public void run() {
    PrintWriter out = command.commandLine().getOut();
    out.print(Rendering.of(SpecCompiler.text(spec.file), SpecFile.drivers(), image, namespace));
    out.flush();
  }
}
