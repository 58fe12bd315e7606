<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS transports under which no viewer holds up control.

  A viewer on a slow or dead link fills the one socket of `network`. Sends to that socket then fail
  and do not block, and the drivers still get their torques through the socket of `loopback`.
  `network` comes first, so that it is the one that listens.

  There is no shared memory: when a process joins, its health check can stop a publisher for 0.33 s.
-->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>network</transport_id><type>UDPv4</type>
      <non_blocking_send>true</non_blocking_send>
      <receiveBufferSize>1048576</receiveBufferSize>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>loopback</transport_id><type>UDPv4</type>
      <non_blocking_send>true</non_blocking_send>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ballbot" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>network</transport_id><transport_id>loopback</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
