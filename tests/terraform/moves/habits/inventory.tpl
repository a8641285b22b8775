%{ for server in servers ~}
${server.name} ${server.access_ip_v4} ${server.network[1].mac} ${addresses[server.name].address}
%{ endfor ~}
