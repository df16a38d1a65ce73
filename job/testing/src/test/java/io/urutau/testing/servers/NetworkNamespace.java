package io.urutau.testing.servers;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.TcpRelay;
import io.urutau.testing.Unchecked;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assumptions;

/**
 * Runs a server that binds every interface in a network namespace of its own. A Unix socket relays
 * one of its ports to loopback.
 */
final class NetworkNamespace {
  private NetworkNamespace() {}

  /**
   * Starts the command, which must listen on the port. Skips the test on other systems than Linux.
   */
  static ChildProcess start(String name, int port, List<String> command, Path workingFolder) {

    Path socket = ExitCleanup.temporaryFolder("relay").resolve("socket");
    ProcessBuilder inside =
        ChildProcess.java(NetworkNamespace.class, socket.toString(), Integer.toString(port))
            .directory(workingFolder.toFile());
    inside.command().addAll(command);
    ChildProcess process = ChildProcess.start(name, isolate(inside));
    relay(new InetSocketAddress(Loopback.HOST, port), UnixDomainSocketAddress.of(socket));
    return process;
  }

  /** Runs inside the namespace. Takes the socket, the port and the command. */
  public static void main(String[] arguments) throws Exception {
    relay(
        UnixDomainSocketAddress.of(arguments[0]),
        new InetSocketAddress(Loopback.HOST, Integer.parseInt(arguments[1])));
    System.exit(
        new ProcessBuilder(List.of(arguments).subList(2, arguments.length))
            .inheritIO()
            .start()
            .waitFor());
  }

  /** Makes the process start in a new namespace, which has only a loopback interface. */
  static ProcessBuilder isolate(ProcessBuilder process) {
    Assumptions.assumeTrue(
        System.getProperty("os.name").equals("Linux"),
        "Only Linux can keep this server off the network");
    process
        .command()
        .addAll(
            0,
            List.of(
                "unshare",
                "--map-root-user",
                "--net",
                "sh",
                "-c",
                "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec \"$@\"",
                "sh"));
    return process;
  }

  static void relay(SocketAddress from, SocketAddress to) {
    ServerSocketChannel entrance =
        Unchecked.call(
            () ->
                ServerSocketChannel.open(
                        from instanceof InetSocketAddress
                            ? StandardProtocolFamily.INET
                            : StandardProtocolFamily.UNIX)
                    .bind(from));
    TcpRelay.inBackground(
        () -> {
          while (true) {
            SocketChannel client = entrance.accept();
            try {
              SocketChannel server = SocketChannel.open(to);
              (from instanceof InetSocketAddress ? client : server)
                  .setOption(StandardSocketOptions.TCP_NODELAY, true);
              pump(client, server);
              pump(server, client);
            } catch (IOException notListeningYet) {
              client.close();
            }
          }
        });
  }

  private static void pump(SocketChannel from, SocketChannel to) {
    TcpRelay.inBackground(
        () -> {
          try (from;
              to) {
            for (ByteBuffer bytes = ByteBuffer.allocate(1 << 16); from.read(bytes.clear()) >= 0; ) {
              to.write(bytes.flip());
            }
            return null;
          }
        });
  }
}
